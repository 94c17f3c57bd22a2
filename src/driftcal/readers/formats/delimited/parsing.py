"""From a chunk of delimited text to columns, with each row's line number for messages."""

import numpy as np
import polars as pl

from driftcal.errors import DriftcalError
from driftcal.readers.data_warnings import add_warning
from driftcal.readers.formats.delimited import quoting
from driftcal.readers.formats.delimited.layout import Layout, is_long, split_row
from driftcal.readers.part import Part

#: ASCII's unit separator. It stands in for a long separator, which Arrow does not take.
_UNIT_SEPARATOR = "\x1f"


def parse_chunk(
    chunk: str, first_line: int, layout: Layout, quotes: str, part: Part
) -> pl.DataFrame:
    """Return the chunk's rows as the text columns "0", "1" and so on, and with their `line`."""
    separator = layout.separator
    if is_long(separator):
        chunk = chunk.replace(separator, _UNIT_SEPARATOR)
        separator = _UNIT_SEPARATOR
    if layout.is_spaced:  # Arrow sees an opening quote only right after the separator.
        chunk = chunk.replace(f'{separator} "', f'{separator}"')
    names = [str(index) for index in range(len(layout.names))]
    rows = _read_rows(chunk, names, separator, is_quoted=quotes != quoting.NONE)
    has_multiline_cells = len(rows) != chunk.count("\n")
    line = first_line + pl.col("index")
    if has_multiline_cells:
        breaks = pl.sum_horizontal(pl.col(names).str.count_matches("\n", literal=True))
        line += breaks.cum_sum() - breaks
    rows = rows.with_columns(line=line)
    _refuse_surplus_cells(rows, layout, quotes, part)
    if has_multiline_cells:
        _check_multiline_rows(rows, chunk, first_line, layout, part)
    return rows.drop("index", "has_surplus")


def _read_rows(chunk: str, names: list[str], separator: str, is_quoted: bool) -> pl.DataFrame:
    """Return each row's cells, its `index` in the chunk, and whether it `has_surplus` cells.

    Cells that are missing at a row's end count as empty, and empty ones are never surplus.
    """
    rows, ragged = _read_with_arrow(chunk, names, separator, is_quoted)
    indices = np.delete(np.arange(len(rows) + len(ragged)), list(ragged))
    rows = rows.with_columns(index=indices, has_surplus=False)
    if not ragged:
        return rows
    width = len(names)
    padded_rows = []
    for index, text in ragged.items():
        cells = split_row(text, separator, is_quoted) + [""] * width
        has_surplus = "".join(cells[width:]).strip() != ""
        padded_rows.append([*cells[:width], index, has_surplus])
    return pl.concat([rows, pl.DataFrame(padded_rows, rows.schema, orient="row")]).sort("index")


def _read_with_arrow(
    chunk: str, names: list[str], separator: str, is_quoted: bool
) -> tuple[pl.DataFrame, dict[int, str]]:
    """Return the rows with one cell for each column, and by index the text of the ragged ones."""
    import pyarrow
    from pyarrow import csv

    ragged: dict[int, str] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    data = chunk.encode()
    rows = csv.read_csv(
        pyarrow.py_buffer(data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if is_quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
    )
    return pl.DataFrame(rows), ragged


def _refuse_surplus_cells(rows: pl.DataFrame, layout: Layout, quotes: str, part: Part) -> None:
    if not rows["has_surplus"].any():
        return
    if quotes == quoting.NONE:
        advice = f"Quotes are read as plain text here, so no cell may hold {layout.separator!r}"
    else:
        advice = f"Put quotes around cells that hold {layout.separator!r}"
    line = rows.filter("has_surplus")["line"][0]
    raise DriftcalError(
        f"{part}, line {line}: more cells than the {len(layout.names)} columns. {advice}"
    )


def _check_multiline_rows(
    rows: pl.DataFrame, chunk: str, first_line: int, layout: Layout, part: Part
) -> None:
    """Look for a stray quote, which makes one cell of all the rows up to the next quote."""
    lines = chunk.split("\n")
    starts = rows["line"].to_numpy() - first_line
    ends = np.append(starts[1:], len(lines) - 1)
    is_multiline = ends - starts > 1
    advice = f"If quotes are plain text in this file, set quotes: {quoting.NONE}"
    separators_in_a_row = len(layout.names) - 1
    has_warned = False
    for start, end in zip(starts[is_multiline], ends[is_multiline], strict=True):
        row_lines = [f"{line}\n" for line in lines[start:end]]
        location = f"{part}, line {first_line + start}"
        if quoting.MALFORMED in quoting.row_ends(row_lines, layout):
            raise DriftcalError(f"{location}: a quote opens and never closes its cell. {advice}")
        if has_warned:
            continue
        if all(line.count(layout.separator) == separators_in_a_row for line in row_lines):
            add_warning(f"{location}: a quoted cell holds lines that look like rows. {advice}.")
            has_warned = True
