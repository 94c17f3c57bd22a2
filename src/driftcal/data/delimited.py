"""Delimited text, read in chunks as columns of strings with their line numbers."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

import numpy as np
import polars as pl

from driftcal.config.datasets import Table
from driftcal.data.columns import plain
from driftcal.data.locate import Part
from driftcal.data.text import open_text
from driftcal.errors import DriftcalError

CHUNK_CHARACTERS = 1 << 25
_HEAD_LINES = 100
_SEPARATORS = ",;\t|"
# Stands in for a separator of several characters, such as MovieLens's `::`.
_UNIT = "\x1f"


class Layout(NamedTuple):
    names: list[str]
    separator: str
    #: Lines before the first row of data.
    skip: int
    #: Whether a space follows each separator.
    spaced: bool


def layout(part: Part, table: Table, expected: list[str]) -> Layout:
    """The header is the first line with the most `expected` names; anything above it is a title."""
    with open_text(part, table.encoding) as text:
        head = [text.readline(1 << 20) for _ in range(_HEAD_LINES)]
    filled = [number for number, line in enumerate(head) if line.strip()]
    if not filled:
        raise DriftcalError(f"{part} is empty")
    if "\0" in head[0]:
        raise DriftcalError(f"{part} is not {table.encoding} text. Set encoding beside its path")
    names = {plain(name) for name in expected}

    def matches(number: int) -> tuple[int, bool]:
        cells = re.split(f"[{_SEPARATORS}]|{re.escape(table.separator or ',')}", head[number])
        return len(names & {plain(cell).strip('"') for cell in cells}), len(cells) > 1

    first = filled[0] if table.columns else max(filled, key=matches)
    separator = table.separator or _detect([head[n] for n in filled if n >= first], part)
    separator = "\t" if separator == r"\t" else separator
    header = _cells(head[first], separator)
    spaced = f"{separator} " in head[first]
    if table.columns:
        repeats_names = list(map(plain, header)) == list(map(plain, table.columns))
        return Layout(table.columns, separator, first + repeats_names, spaced)
    return Layout(header, separator, first + 1, spaced)


def _detect(lines: list[str], part: Part) -> str:
    import clevercsv

    possible = [separator for separator in _SEPARATORS if separator in lines[0]]
    if len(possible) < 2:
        return possible[0] if possible else ","
    dialect = clevercsv.Detector().detect("".join(lines), delimiters=possible)
    if dialect is None or not dialect.delimiter:
        raise DriftcalError(f"cannot tell what separates the columns of {part}; set separator")
    return str(dialect.delimiter)


def _cells(line: str, separator: str) -> list[str]:
    if len(separator.encode()) > 1:
        return line.rstrip("\n").split(separator)
    csv.field_size_limit(2 * CHUNK_CHARACTERS)
    return next(csv.reader(io.StringIO(line), delimiter=separator, skipinitialspace=True), [])


def _chunks(text: TextIO) -> Iterator[str]:
    while chunk := text.read(CHUNK_CHARACTERS):
        lines = [chunk, text.readline()]
        quotes = sum(line.count('"') for line in lines)
        # A quoted cell may span lines. The bound stops a stray quote from swallowing the file.
        while quotes % 2 and len(lines) < 10_000 and (line := text.readline()):
            lines.append(line)
            quotes += line.count('"')
        yield "".join(lines).removesuffix("\n") + "\n"


def batches(part: Part, table: Table, found: Layout) -> Iterator[pl.DataFrame]:
    """Columns are named by their place, and `line` is added."""
    with open_text(part, table.encoding) as text:
        line = 1 + sum(1 for _ in itertools.islice(text, found.skip))
        for chunk in _chunks(text):
            yield _parse(chunk, found, line, part)
            line += chunk.count("\n")


def _parse(chunk: str, found: Layout, first_line: int, part: Part) -> pl.DataFrame:
    import pyarrow
    import pyarrow.csv

    separator = found.separator if len(found.separator.encode()) == 1 else _UNIT
    if separator != found.separator:
        chunk = chunk.replace(found.separator, separator)
    if found.spaced:
        chunk = chunk.replace(f'{separator} "', f'{separator}"')
    names = [str(place) for place in range(len(found.names))]
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    data = chunk.encode()
    frame = pl.DataFrame(
        pyarrow.csv.read_csv(
            pyarrow.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=separator != _UNIT and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
        )
    )
    records = np.delete(np.arange(len(frame) + len(uneven)), list(uneven))
    frame = frame.with_columns(line=records, surplus=False)
    if uneven:
        # Missing cells at a row's end are empty ones. Surplus cells are fine only if empty.
        rows = []
        for record, text in uneven.items():
            cells = _cells(text, separator) + [""] * len(names)
            rows.append([*cells[: len(names)], record, bool("".join(cells[len(names) :]).strip())])
        frame = pl.concat([frame, pl.DataFrame(rows, frame.schema, orient="row")]).sort("line")
    line = pl.col("line") + first_line
    if len(frame) != chunk.count("\n"):
        breaks = pl.sum_horizontal(pl.col(names).str.count_matches("\n", literal=True))
        line += breaks.cum_sum() - breaks
    frame = frame.with_columns(line=line)
    _check_rows(frame, chunk, first_line, found, part)
    return frame.drop("surplus")


def _check_rows(
    frame: pl.DataFrame, chunk: str, first_line: int, found: Layout, part: Part
) -> None:
    if frame["surplus"].any():
        raise DriftcalError(
            f"{part}, line {frame.filter('surplus')['line'][0]}: more cells than the "
            f"{len(found.names)} columns. Put quotes around cells that hold {found.separator!r}"
        )
    # A quote that never closes makes the rest of the chunk one last row.
    last_line = frame["line"][-1]
    spanned = first_line + chunk.count("\n") - last_line
    if spanned > 1 and "\n".join(chunk.rsplit("\n", spanned + 1)[-spanned - 1 :]).count('"') % 2:
        raise DriftcalError(f"{part}, line {last_line}: a quote opens and never closes")
