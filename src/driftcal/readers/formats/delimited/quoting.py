"""How delimited text quotes its cells. A wrong guess would merge rows, so each way is checked."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.part import Part
from driftcal.readers.text import CHUNK_CHARACTERS, open_text

DOUBLED, BACKSLASH, NONE = "doubled", "backslash", "none"


def doubled(text: str) -> str:
    """Text whose quotes are escaped by a backslash, as RFC 4180 spells it."""
    return re.sub(r'\\["\\]', lambda found: '""' if found[0][1] == '"' else found[0], text)


def row_ends(lines: Iterable[str], separator: str, width: int) -> Iterator[int]:
    """The line at which each row ends, or -1 for text after a closing quote or the last column."""
    csv.field_size_limit(2 * CHUNK_CHARACTERS)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from (-1 if "".join(row[width:]).strip() else reader.line_num for row in reader)
    except csv.Error:
        yield -1


def detect(part: Part, table: Table, separator: str, skip: int, width: int) -> str:
    """Spark and MySQL write \\" for a quote, but a path in quotes can end like that too."""
    with open_text(part, table.encoding) as text:
        blocks = iter(lambda: text.read(CHUNK_CHARACTERS) + text.readline(), "")
        if not any('\\"' in block for block in blocks):
            return DOUBLED
    with open_text(part, table.encoding) as one, open_text(part, table.encoding) as other:
        plain = row_ends(islice(one, skip, None), separator, width)
        escaped = row_ends(map(doubled, islice(other, skip, None)), separator, width)
        differs = False
        for first, second in zip_longest(plain, escaped):
            if -1 in (first, second):
                if first == second:  # Neither fits, and the reader's own checks take over.
                    break
                return BACKSLASH if first == -1 else DOUBLED
            differs |= first != second
    if differs:
        raise DriftcalError(
            f'{part} has \\" in it, and its rows differ with what that means. Set quotes: '
            f"{BACKSLASH} if it stands for a quote, or else quotes: {DOUBLED}"
        )
    return DOUBLED
