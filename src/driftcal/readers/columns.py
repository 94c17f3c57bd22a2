"""Matching the column names of a config to those in a file's header.

`source` is the file, as messages name it.
"""

import re
import unicodedata

from driftcal.counting import first_few
from driftcal.errors import DriftcalError

#: A header may lie below a title. It is looked for in so many lines.
HEADER_SEARCH_LINES = 100
#: An error lists at most so many of a file's columns.
_MOST_LISTED = 60
_NO_HEADER_ADVICE = ". If it has no header, name its columns in the setting columns"


class ShapeError(DriftcalError):
    """A table lacks a column, or has lists where single values belong."""


def normalised_name(name: str) -> str:
    """Return a column's name without case, spacing or RecBole's type.

    `User ID` and `user_id:token` both become `userid`.
    """
    name = unicodedata.normalize("NFKC", name).casefold()
    name = re.sub(r":(token|float)(_seq)?\b", "", name)
    return re.sub(r"[\s_-]+", "", name)


def are_same_names(first: list[str], second: list[str]) -> bool:
    return [normalised_name(name) for name in first] == [normalised_name(name) for name in second]


def column_index(
    wanted: str, header: list[str], source: object, advice: str = _NO_HEADER_ADVICE
) -> int:
    """Return a column's index in the header. An exact match wins over one of normalised names.

    If there is no such column, the error ends with `advice`.
    """
    indices = [index for index, name in enumerate(header) if name.strip() == wanted.strip()]
    if not indices:
        indices = [
            index
            for index, name in enumerate(header)
            if normalised_name(name) == normalised_name(wanted)
        ]
    if len(indices) > 1:
        raise DriftcalError(f"{source} has {len(indices)} columns named '{wanted}'; rename one")
    if not indices:
        raise _missing_column(wanted, header, source, advice)
    return indices[0]


def find_present(wanted: list[str], header: list[str], source: object) -> dict[str, str]:
    """Return the header's spelling of each wanted column, leaving out those that it lacks."""
    normalised_names = set(map(normalised_name, header))
    return {
        name: header[column_index(name, header, source)]
        for name in wanted
        if normalised_name(name) in normalised_names
    }


def _missing_column(wanted: str, header: list[str], source: object, advice: str) -> ShapeError:
    """Return the error for a column that is not in the header."""
    listed = first_few([f"'{name.strip()}'" for name in header], _MOST_LISTED)
    outer = re.split(r"[.\[]", wanted)[0]  # Of order.sku or order[0], it is order.
    if normalised_name(outer) in map(normalised_name, header):
        advice = f". A field within '{outer}' cannot be named: export it as a column of its own"
    return ShapeError(f"{source} has no column '{wanted}'. Its columns are: {listed}{advice}")
