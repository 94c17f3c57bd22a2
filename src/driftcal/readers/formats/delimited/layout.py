"""Finding the header and the separator of delimited text."""

import csv
import io
import re
from typing import NamedTuple

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.columns import HEADER_SEARCH_LINES, are_same_names, normalised_name
from driftcal.readers.part import Part
from driftcal.readers.streams import CHUNK_CHARACTERS, open_text

#: The separators that are recognised with no setting. The last one is Hive's.
_SEPARATORS = ",;\t|\x01"
#: In the search for a header, a line is read no further, since the file may have no line breaks.
_MAX_LINE_CHARACTERS = 1 << 20


class Layout(NamedTuple):
    names: list[str]
    separator: str
    #: The number of lines before the first row of data.
    skipped_lines: int
    #: Whether a space follows each separator.
    is_spaced: bool


def detect_layout(part: Part, table: Table, expected: list[str]) -> Layout:
    """Return the part's layout. The settings `columns` and `separator` override what is found."""
    lines = _first_lines(part, table)
    start = min(lines) if table.columns else _find_header(lines, table, expected)
    separator = table.separator
    if not separator:
        below_title = [line for index, line in lines.items() if index >= start]
        separator = _detect_separator(below_title, part)
    elif separator == r"\t":
        separator = "\t"
    first_row = split_row(lines[start], separator)
    has_header = not table.columns or are_same_names(first_row, table.columns)
    return Layout(
        names=table.columns or first_row,
        separator=separator,
        skipped_lines=start + 1 if has_header else start,
        is_spaced=f"{separator} " in lines[start],
    )


def is_long(separator: str) -> bool:
    """Return whether a separator has several bytes, as MovieLens's :: has.

    Neither Python's CSV parser nor Arrow's is given such a separator.
    """
    return len(separator.encode()) > 1


def split_row(row: str, separator: str, is_quoted: bool = True) -> list[str]:
    """Return the cells of one row."""
    if is_long(separator) or not is_quoted:
        return row.rstrip("\n").split(separator)
    csv.field_size_limit(2 * CHUNK_CHARACTERS)
    return next(csv.reader(io.StringIO(row), delimiter=separator, skipinitialspace=True), [])


def _first_lines(part: Part, table: Table) -> dict[int, str]:
    """Return those of the first lines that are not blank, by their index."""
    with open_text(part, table.encoding) as text:
        lines = [text.readline(_MAX_LINE_CHARACTERS) for _ in range(HEADER_SEARCH_LINES)]
    filled = {index: line for index, line in enumerate(lines) if line.strip()}
    if not filled:
        raise DriftcalError(f"{part} is empty")
    if "\0" in lines[0]:  # As in UTF-16 that is read as UTF-8.
        raise DriftcalError(f"{part} is not {table.encoding} text. Set encoding beside its path")
    return filled


def _find_header(lines: dict[int, str], table: Table, expected: list[str]) -> int:
    """Return the index of the first line with the most `expected` names. Above it is a title.

    Among equals, a line with several cells wins.
    """
    expected_names = set(map(normalised_name, expected))
    any_separator = f"[{_SEPARATORS}]|{re.escape(table.separator or ',')}"

    def likeness(index: int) -> tuple[int, bool]:
        cells = re.split(any_separator, lines[index])
        names = {normalised_name(cell).strip('"') for cell in cells}
        return len(expected_names & names), len(cells) > 1

    return max(lines, key=likeness)


def _detect_separator(lines: list[str], part: Part) -> str:
    candidates = [separator for separator in _SEPARATORS if separator in lines[0]]
    if not candidates:
        return ","
    if len(candidates) == 1:
        return candidates[0]
    import clevercsv

    dialect = clevercsv.Detector().detect("".join(lines), delimiters=candidates)
    if dialect is None or not dialect.delimiter:
        raise DriftcalError(f"cannot tell what separates the columns of {part}; set separator")
    return str(dialect.delimiter)
