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
from driftcal.errors import DriftcalError
from driftcal.readers.columns import plain, present
from driftcal.readers.formats.delimited import quoting
from driftcal.readers.notices import counted, note
from driftcal.readers.part import Part
from driftcal.readers.text import CHUNK_CHARACTERS, HEAD_LINES, open_text

_SEPARATORS = ",;\t|\x01"
#: What MySQL, PostgreSQL and Hive write for no value.
_NULL = r"\N"
# Stands in for a separator of several characters, such as MovieLens's `::`.
_UNIT = "\x1f"


class Layout(NamedTuple):
    names: list[str]
    separator: str
    #: Lines before the first row of data.
    skip: int
    #: Whether a space follows each separator.
    spaced: bool
    quotes: str = quoting.DOUBLED


def layout(part: Part, table: Table, expected: list[str]) -> Layout:
    """The header is the first line with the most `expected` names; anything above it is a title."""
    with open_text(part, table.encoding) as text:
        head = [text.readline(1 << 20) for _ in range(HEAD_LINES)]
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


def _cells(line: str, separator: str, is_quoted: bool = True) -> list[str]:
    if len(separator.encode()) > 1 or not is_quoted:
        return line.rstrip("\n").split(separator)
    csv.field_size_limit(2 * CHUNK_CHARACTERS)
    return next(csv.reader(io.StringIO(line), delimiter=separator, skipinitialspace=True), [])


def _chunks(text: TextIO, quotes: str) -> Iterator[str]:
    spelled = quoting.doubled if quotes == quoting.BACKSLASH else str
    while chunk := text.read(CHUNK_CHARACTERS):
        lines = [spelled(chunk + text.readline())]
        count = lines[0].count('"') * (quotes != quoting.NONE)
        # A quoted cell may span lines. The bound stops a stray quote from swallowing the file.
        while count % 2 and len(lines) < 10_000 and (line := spelled(text.readline())):
            lines.append(line)
            count += line.count('"')
        yield "".join(lines).removesuffix("\n") + "\n"


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    return layout(part, table, expected).names


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    found, repeats = layout(part, table, wanted), 0
    places = present(wanted, found.names, part, required=True)
    if len(found.separator.encode()) > 1:
        quotes = quoting.NONE
    else:
        quotes = table.quotes or quoting.detect(
            part, table, found.separator, found.skip, len(found.names)
        )
    columns = [pl.col(str(place)).alias(name) for name, place in places.items()]
    is_blank = pl.all_horizontal(pl.exclude("line").str.strip_chars() == "")
    is_header = pl.all_horizontal(pl.col(str(at)) == name for at, name in enumerate(found.names))
    with open_text(part, table.encoding) as text:
        line = 1 + sum(1 for _ in itertools.islice(text, found.skip))
        for chunk in _chunks(text, quotes):
            frame = _parse(chunk, found._replace(quotes=quotes), line, part).filter(~is_blank)
            rows = frame.filter(~is_header).select(*columns, pl.col("line").alias("#line"))
            yield (
                rows.with_columns(pl.col(pl.String).replace(_NULL, None))
                if _NULL in chunk
                else rows
            )
            line, repeats = line + chunk.count("\n"), repeats + len(frame) - len(rows)
    if repeats:
        note(f"Skipped {counted(repeats, 'repeat')} of the header in {part}.")


def _parse(chunk: str, found: Layout, first_line: int, part: Part) -> pl.DataFrame:
    """Columns are named by their place, and `line` is added."""
    import pyarrow
    import pyarrow.csv

    separator = found.separator if len(found.separator.encode()) == 1 else _UNIT
    if separator != found.separator:
        chunk = chunk.replace(found.separator, separator)
    if found.spaced:
        chunk = chunk.replace(f'{separator} "', f'{separator}"')
    names = [str(place) for place in range(len(found.names))]
    uneven: dict[int, str] = {}
    is_quoted = found.quotes != quoting.NONE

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
                quote_char=is_quoted and '"',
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
            cells = _cells(text, separator, is_quoted) + [""] * len(names)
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
        advice = f"Put quotes around cells that hold {found.separator!r}"
        if found.quotes == quoting.NONE:
            advice = f"Quotes are read as plain text here, so no cell may hold {found.separator!r}"
        raise DriftcalError(
            f"{part}, line {frame.filter('surplus')['line'][0]}: more cells than the "
            f"{len(found.names)} columns. {advice}"
        )
    if len(frame) == chunk.count("\n"):
        return
    lines, starts = chunk.split("\n"), frame["line"].to_numpy() - first_line
    ends = np.append(starts[1:], len(lines) - 1)
    is_noted = False
    advice = f"If quotes are plain text in this file, set quotes: {quoting.NONE}"
    for start, end in zip(starts[ends - starts > 1], ends[ends - starts > 1], strict=True):
        # A stray quote takes all rows up to the next one for a single cell.
        spanned, place = lines[start:end], f"{part}, line {first_line + start}"
        if -1 in quoting.row_ends(
            (f"{line}\n" for line in spanned), found.separator, len(found.names)
        ):
            raise DriftcalError(f"{place}: a quote opens and never closes its cell. {advice}")
        if not is_noted and all(
            line.count(found.separator) == len(found.names) - 1 for line in spanned
        ):
            note(f"{place}: a quoted cell holds lines that look like rows. {advice}.")
            is_noted = True
