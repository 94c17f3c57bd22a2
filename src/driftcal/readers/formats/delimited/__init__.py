"""Delimited text, such as CSV. Every cell is read as text.

`layout` finds the header and the separator, and `quoting` how cells are quoted. The file is then
read in chunks of whole rows, and `parsing` turns each chunk into columns.
"""

import itertools
from collections.abc import Iterator
from typing import TextIO

import polars as pl

from driftcal.config.datasets import Table
from driftcal.counting import counted
from driftcal.readers.columns import column_index
from driftcal.readers.data_warnings import add_warning
from driftcal.readers.formats.delimited import quoting
from driftcal.readers.formats.delimited.layout import detect_layout
from driftcal.readers.formats.delimited.parsing import parse_chunk
from driftcal.readers.part import Part
from driftcal.readers.streams import CHUNK_CHARACTERS, open_text

# It is the format of every part that no other format recognises. Even a .csv file is first checked
# for their magic bytes, since it may be misnamed.
SUFFIXES: tuple[str, ...] = ()
MAGIC: bytes | None = None

#: What MySQL, PostgreSQL and Hive write for no value.
_NULL = r"\N"
#: A chunk grows by at most so many lines to close a quote, so a stray one cannot swallow the file.
_MAX_QUOTED_LINES = 10_000


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    return detect_layout(part, table, expected).names


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """Yield the rows, less blank ones and the repeats of the header that joined files have."""
    layout = detect_layout(part, table, wanted)
    indices = {name: column_index(name, layout.names, part) for name in wanted}
    quotes = quoting.detect_quotes(part, table, layout)
    columns = [pl.col(str(index)).alias(name) for name, index in indices.items()]
    is_blank = pl.all_horizontal(pl.exclude("line").str.strip_chars() == "")
    is_header = pl.all_horizontal(
        pl.col(str(index)) == name for index, name in enumerate(layout.names)
    )
    header_repeats = 0
    with open_text(part, table.encoding) as text:
        skipped = list(itertools.islice(text, layout.skipped_lines))
        first_line = len(skipped) + 1
        for chunk in _chunks(text, quotes):
            filled = parse_chunk(chunk, first_line, layout, quotes, part).filter(~is_blank)
            rows = filled.filter(~is_header).select(*columns, pl.col("line").alias("#line"))
            if _NULL in chunk:
                rows = rows.with_columns(pl.col(pl.String).replace(_NULL, None))
            yield rows
            first_line += chunk.count("\n")
            header_repeats += len(filled) - len(rows)
    if header_repeats:
        add_warning(f"Skipped {counted(header_repeats, 'repeat')} of the header in {part}.")


def _chunks(text: TextIO, quotes: str) -> Iterator[str]:
    """Yield chunks of whole rows that end in a newline. Quotes within cells come doubled."""

    def standardised(lines: str) -> str:
        return quoting.backslashes_to_doubled(lines) if quotes == quoting.BACKSLASH else lines

    while block := text.read(CHUNK_CHARACTERS):
        pieces = [standardised(block + text.readline())]
        quote_count = 0 if quotes == quoting.NONE else pieces[0].count('"')
        # An odd count means that the chunk ends within a quoted cell.
        while quote_count % 2 and len(pieces) < _MAX_QUOTED_LINES:
            line = standardised(text.readline())
            if not line:
                break
            pieces.append(line)
            quote_count += line.count('"')
        yield "".join(pieces).removesuffix("\n") + "\n"
