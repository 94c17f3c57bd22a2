"""Excel and OpenDocument workbooks. Every cell is read as text."""

from collections.abc import Iterator
from fnmatch import fnmatch
from typing import NamedTuple

import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError, suggest
from driftcal.readers.columns import plain, present
from driftcal.readers.formats.spreadsheet.date_systems import USUAL_DAY_ZERO, day_zero
from driftcal.readers.part import Part
from driftcal.readers.text import HEAD_LINES, open_bytes


class Sheet(NamedTuple):
    title: str
    names: list[str]
    #: Columns named by their place, and `#line`.
    rows: pl.DataFrame
    #: How many of the expected names it has.
    fit: int


def _sheets(part: Part, table: Table, expected: list[str]) -> list[Sheet]:
    """Those that `sheet` names or, without it, the one that has the columns."""
    import fastexcel

    try:
        with open_bytes(part) as stream:
            book = fastexcel.read_excel(stream.read())
        titles = [
            one for one in book.sheet_names if fnmatch(one.lower(), (table.sheet or "*").lower())
        ]
        cells = (
            book.load_sheet(one, header_row=None, skip_rows=0, dtypes="string") for one in titles
        )
        sheets = [_sheet(one.name, one.to_polars(), table, expected) for one in cells if one.width]
    except fastexcel.FastExcelError as error:
        raise DriftcalError(f"cannot read {part} as a spreadsheet: {error}") from None
    if not titles:
        raise DriftcalError(
            f"{part} has no sheet '{table.sheet}'. {suggest(table.sheet or '', book.sheet_names)}"
        )
    if not sheets:
        raise DriftcalError(f"{part} has nothing on its sheet {titles[0]}")
    if table.sheet:
        return sheets
    best = [one for one in sheets if one.fit == max(sheet.fit for sheet in sheets)]
    if len(best) > 1 and best[0].fit:
        raise DriftcalError(
            f"{part} has some or all of the named columns on several sheets: "
            f"{', '.join(one.title for one in best)}. "
            "Set sheet to one of them, or to a pattern such as '*' for all"
        )
    return best[:1]


def _sheet(title: str, cells: pl.DataFrame, table: Table, expected: list[str]) -> Sheet:
    """The header is the first row with the most `expected` names."""
    cells = cells.rename(dict(zip(cells.columns, map(str, range(cells.width)), strict=True)))
    rows = cells.with_row_index("#line", 1).filter(
        pl.any_horizontal(pl.exclude("#line").str.strip_chars() != "")
    )
    head = [[cell or "" for cell in row[1:]] for row in rows.head(HEAD_LINES).iter_rows()] or [[]]
    wanted = set(map(plain, expected))
    fits = [len(wanted & set(map(plain, row))) for row in head]
    if table.columns:
        repeats_names = list(map(plain, head[0])) == list(map(plain, table.columns))
        return Sheet(title, table.columns[: cells.width], rows[int(repeats_names) :], 1)
    first = fits.index(max(fits))
    return Sheet(title, head[first], rows[first + 1 :], fits[first])


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    return _sheets(part, table, expected)[0].names


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    for sheet in _sheets(part, table, wanted):
        places = present(wanted, sheet.names, f"{part} ({sheet.title})", required=True)
        rows = sheet.rows.select(
            "#line", *(pl.col(str(at)).alias(name) for name, at in places.items())
        )
        yield _in_usual_date_system(rows, part, table)


def _in_usual_date_system(rows: pl.DataFrame, part: Part, table: Table) -> pl.DataFrame:
    """The rows with their day numbers counted from the day that `time_format: excel` assumes."""
    column = getattr(table, "time", "")
    if getattr(table, "time_format", None) != "excel" or column not in rows.columns:
        return rows
    with open_bytes(part) as stream:
        shift = (day_zero(stream.read()) - USUAL_DAY_ZERO).days
    days = pl.col(column).str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    return rows.with_columns(pl.coalesce((days + shift).cast(pl.String), column))
