"""Excel and OpenDocument workbooks. Every cell is read as text."""

from collections.abc import Iterator
from fnmatch import fnmatch
from typing import NamedTuple

import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError, suggest
from driftcal.readers.columns import (
    HEADER_SEARCH_LINES,
    are_same_names,
    column_index,
    normalised_name,
)
from driftcal.readers.formats.spreadsheet.date_systems import USUAL_DAY_ZERO, day_zero
from driftcal.readers.part import Part
from driftcal.readers.streams import open_bytes

SUFFIXES: tuple[str, ...] = (".xlsx", ".xlsm", ".xls", ".ods")
MAGIC: bytes | None = None


class _Sheet(NamedTuple):
    title: str
    header: list[str]
    #: The rows below the header. Their columns are `#line`, and then "0", "1" and so on.
    rows: pl.DataFrame
    #: How many of the expected names its header has.
    matches: int


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    return _selected_sheets(part, table, expected)[0].header


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """Yield one batch for each sheet. `#line` is the row number that a spreadsheet shows."""
    for sheet in _selected_sheets(part, table, wanted):
        source = f"{part} ({sheet.title})"
        indices = {name: column_index(name, sheet.header, source) for name in wanted}
        columns = [pl.col(str(index)).alias(name) for name, index in indices.items()]
        yield _in_usual_date_system(sheet.rows.select("#line", *columns), part, table)


def _selected_sheets(part: Part, table: Table, expected: list[str]) -> list[_Sheet]:
    """Return the sheets that the setting `sheet` names or, without it, the one with the columns."""
    sheets = [
        _split_at_header(title, cells, table, expected)
        for title, cells in _read_cells(part, table.sheet).items()
    ]
    if table.sheet:
        return sheets
    most_matches = max(sheet.matches for sheet in sheets)
    best = [sheet for sheet in sheets if sheet.matches == most_matches]
    if len(best) > 1 and most_matches > 0:
        raise DriftcalError(
            f"{part} has some or all of the named columns on several sheets: "
            f"{', '.join(sheet.title for sheet in best)}. "
            "Set sheet to one of them, or to a pattern such as '*' for all"
        )
    return best[:1]


def _read_cells(part: Part, pattern: str | None) -> dict[str, pl.DataFrame]:
    """Return, by title, the cells of each sheet that matches the pattern and is not empty."""
    import fastexcel

    cells_by_title = {}
    try:
        with open_bytes(part) as stream:
            workbook = fastexcel.read_excel(stream.read())
        titles = workbook.sheet_names
        if pattern:
            titles = [title for title in titles if fnmatch(title.lower(), pattern.lower())]
        for title in titles:
            sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width:
                cells_by_title[title] = sheet.to_polars()
    except fastexcel.FastExcelError as error:
        raise DriftcalError(f"cannot read {part} as a spreadsheet: {error}") from None
    if not titles:
        raise DriftcalError(
            f"{part} has no sheet '{pattern}'. {suggest(pattern or '', workbook.sheet_names)}"
        )
    if not cells_by_title:
        raise DriftcalError(f"{part} has nothing on its sheet {titles[0]}")
    return cells_by_title


def _split_at_header(title: str, cells: pl.DataFrame, table: Table, expected: list[str]) -> _Sheet:
    """The header is the first row with the most `expected` names, unless the config gives one."""
    cells = cells.rename({name: str(index) for index, name in enumerate(cells.columns)})
    is_filled = pl.any_horizontal(pl.exclude("#line").str.strip_chars() != "")
    rows = cells.with_row_index("#line", 1).filter(is_filled)
    top = rows.head(HEADER_SEARCH_LINES).drop("#line").fill_null("")
    top_rows = [list(row) for row in top.iter_rows()] or [[]]
    if table.columns:
        if are_same_names(top_rows[0], table.columns):
            rows = rows[1:]
        return _Sheet(title, table.columns[: cells.width], rows, matches=1)
    expected_names = set(map(normalised_name, expected))
    matches = [len(expected_names & set(map(normalised_name, row))) for row in top_rows]
    index = matches.index(max(matches))
    return _Sheet(title, top_rows[index], rows[index + 1 :], matches[index])


def _in_usual_date_system(rows: pl.DataFrame, part: Part, table: Table) -> pl.DataFrame:
    """Return the rows with day numbers counted from the day that `time_format: excel` assumes."""
    column = getattr(table, "time", "")  # Only some kinds of table have a time.
    if getattr(table, "time_format", None) != "excel" or column not in rows.columns:
        return rows
    with open_bytes(part) as stream:
        shift = (day_zero(stream.read()) - USUAL_DAY_ZERO).days
    days = pl.col(column).str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    return rows.with_columns(pl.coalesce((days + shift).cast(pl.String), column))
