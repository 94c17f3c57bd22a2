"""Signs that a log or its categories are not what their settings take them for."""

import re
from collections import Counter

import polars as pl

from driftcal.data.notices import note

# A guest's ID holds at least this share of the rows, and so many times those of any real user.
_GUEST_SHARE, _GUEST_LEAD, _MOST_GUESTS = 0.03, 3, 3
_OFTEN = 0.1
_LISTS = {",": "commas", ";": "semicolons"}
_PATHS = (">", "»", "/", "\\", "::", ".")


def guests(rows: pl.DataFrame) -> list[tuple[str, float]]:
    """From each user's ID and number of rows, those who are seldom one person, with their share."""
    top = rows.sort(rows.columns[::-1], descending=[True, False]).head(_MOST_GUESTS + 1).rows()
    total = int(rows.to_series(1).sum())
    for count in range(len(top) - 1, 0, -1):
        least, next_one = top[count - 1][1], top[count][1]
        if (
            least >= _GUEST_SHARE * total
            and least >= _GUEST_LEAD * next_one
            and len(rows) >= 2 * count
        ):
            return [(user, own / total) for user, own in top[:count]]
    return []


def check_users(rows: pl.DataFrame, column: str) -> None:
    for user, share in guests(rows):
        note(
            f"The user '{user}' has {share:.0%} of the rows, as an ID for guests or a robot does. "
            f"To leave them out, set where: {{{column}: {{not: ['{user}']}}}}."
        )


def check_blanks(column: str, blank: int, rows: int, fate: str) -> None:
    if blank and blank >= _OFTEN * rows:
        note(
            f"'{column}' is blank in {blank:,} of {rows:,} rows ({blank / rows:.0%}), {fate}. If "
            "the export gives it once for several rows, as for an order's items, fill it in first."
        )


def check_categories(names: list[str], source: str) -> None:
    """A name may hold a comma. The same pieces in many names give a list or path away."""
    for sign in (*_PATHS, *_LISTS):
        split = [{piece.strip() for piece in name.split(sign)} for name in names]
        pieces = Counter(piece for one in split for piece in one if re.search(r"[^\W\d]", piece))
        shared = [
            name
            for name, one in zip(names, split, strict=True)
            if len(one) > 1 and any(pieces[p] > 1 for p in one)
        ]
        if len(shared) < max(2, 0.3 * len(names)):
            continue
        kind, level = f"lists with {_LISTS.get(sign)}", ""
        if sign in _PATHS:
            kind, level = (
                "paths",
                f"categories.pattern: '^[^{re.escape(sign[0])}]+' for the top level, or ",
            )
        note(
            f"The categories of {source} look like {kind}, such as '{shared[0]}', and each "
            f"whole one counts as a category. Set {level}categories.split: '{sign}' for "
            "every part."
        )
        return
