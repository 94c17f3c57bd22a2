"""Counts and lists in words, for the messages of any package."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Return a phrase such as '1 row' or '1,200 rows'."""
    return f"{count} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(words: list[str], most: int) -> str:
    """Return at most so many of the words and a count of the rest, as in 'a, b and 3 more'."""
    shown = ", ".join(words[:most])
    return f"{shown} and {len(words) - most:,} more" if len(words) > most else shown


def listed(words: Sequence[str]) -> str:
    """Return words such as 'a, b and c'."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


# Numbers.
