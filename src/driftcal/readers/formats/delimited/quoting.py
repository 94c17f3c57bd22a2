"""How delimited text quotes its cells. A wrong guess would merge rows, so each way is checked."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.formats.delimited.layout import Layout, is_long
from driftcal.readers.part import Part
from driftcal.readers.streams import CHUNK_CHARACTERS, open_text

# The values of the setting `quotes`.
DOUBLED = "doubled"  # A quote within a quoted cell is written "", as in RFC 4180.
BACKSLASH = "backslash"  # It is written \", as by Spark and MySQL.
NONE = "none"  # Quotes are plain text.

#: What `row_ends` gives for a row with text after a closing quote, or after the last column.
MALFORMED = -1


def detect_quotes(part: Part, table: Table, layout: Layout) -> str:
    """Return how the part's cells are quoted."""
    if is_long(layout.separator):
        return NONE
    if table.quotes:
        return table.quotes
    if not _has_backslash_quote(part, table):
        return DOUBLED
    return _compare_readings(part, table, layout)


def backslashes_to_doubled(text: str) -> str:
    """Return the text with each quote that a backslash escapes doubled instead."""
    return re.sub(r'\\["\\]', lambda match: '""' if match[0] == '\\"' else match[0], text)


def row_ends(lines: Iterable[str], layout: Layout) -> Iterator[int]:
    """Yield the number of the line on which each row ends, or MALFORMED."""
    csv.field_size_limit(2 * CHUNK_CHARACTERS)
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            surplus = "".join(cells[len(layout.names) :])
            yield MALFORMED if surplus.strip() else reader.line_num
    except csv.Error:
        yield MALFORMED


def _has_backslash_quote(part: Part, table: Table) -> bool:
    with open_text(part, table.encoding) as text:
        while block := text.read(CHUNK_CHARACTERS) + text.readline():
            if '\\"' in block:
                return True
    return False


def _compare_readings(part: Part, table: Table, layout: Layout) -> str:
    """Read the part both as DOUBLED and as BACKSLASH, and return the way that stays well formed.

    A backslash before a quote does not settle it, since a Windows path in quotes can end so too.
    """
    rows_differ = False
    with open_text(part, table.encoding) as text, open_text(part, table.encoding) as same_text:
        lines = islice(text, layout.skipped_lines, None)
        unescaped = map(backslashes_to_doubled, islice(same_text, layout.skipped_lines, None))
        ends = zip_longest(row_ends(lines, layout), row_ends(unescaped, layout))
        for end_if_doubled, end_if_backslash in ends:
            if end_if_doubled == end_if_backslash == MALFORMED:
                break  # Neither fits, and the checks in `parsing` take over.
            if end_if_doubled == MALFORMED:
                return BACKSLASH
            if end_if_backslash == MALFORMED:
                return DOUBLED
            if end_if_doubled != end_if_backslash:
                rows_differ = True
    if rows_differ:
        raise DriftcalError(
            f'{part} has \\" in it, and its rows differ with what that means. Set quotes: '
            f"{BACKSLASH} if it stands for a quote, or else quotes: {DOUBLED}"
        )
    return DOUBLED
