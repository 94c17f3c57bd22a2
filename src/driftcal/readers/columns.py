"""Matching the column names of a config to those of a file."""

import re
import unicodedata

from driftcal.errors import DriftcalError
from driftcal.readers.notices import first_few

_MOST_LISTED = 60
_NO_HEADER = ". If it has no header, name its columns in the setting columns"


class ShapeError(DriftcalError):
    """A table lacks a column, or has lists where single values belong."""


def plain(name: str) -> str:
    """A name without case, spacing or RecBole's type, so that `User ID` matches `user_id:token`."""
    name = re.sub(r":(token|float)(_seq)?\b", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"[\s_-]+", "", name)


def present(
    wanted: list[str], found: list[str], file: object, required: bool = False
) -> dict[str, int]:
    """The place of each wanted column that the file has."""
    known = set(map(plain, found))
    return {name: find(name, found, file) for name in wanted if required or plain(name) in known}


def find(wanted: str, found: list[str], file: object, advice: str = _NO_HEADER) -> int:
    """The column's place. `advice` ends the error that says that the file lacks it."""
    places = [place for place, name in enumerate(found) if name.strip() == wanted.strip()]
    places = places or [place for place, name in enumerate(found) if plain(name) == plain(wanted)]
    if len(places) > 1:
        raise DriftcalError(f"{file} has {len(places)} columns named '{wanted}'; rename one")
    if not places:
        listed = first_few([f"'{name.strip()}'" for name in found], _MOST_LISTED)
        if plain(outer := re.split(r"[.\[]", wanted)[0]) in map(plain, found):
            advice = f". A field within '{outer}' cannot be named: export it as a column of its own"
        raise ShapeError(f"{file} has no column '{wanted}'. Its columns are: {listed}{advice}")
    return places[0]
