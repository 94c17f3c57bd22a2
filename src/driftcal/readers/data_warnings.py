"""Warnings about the data. They are collected, so that a job can save them with its results."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Yield a list that receives the warnings which `note` is given inside the block."""
    warnings: list[str] = []
    token = _warnings.set(warnings)
    try:
        yield warnings
    finally:
        _warnings.reset(token)


def note(warning: str) -> None:
    """Add a warning to the innermost `collected` list, if there is one.

    A repeat is dropped, since a table is often opened more than once.
    """
    warnings = _warnings.get()
    if warnings is not None and warning not in warnings:
        warnings.append(warning)


def counted(count: int, noun: str) -> str:
    """Return a phrase such as '1 row' or '1,200 rows'."""
    return f"{count} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(words: list[str], most: int) -> str:
    """Return at most so many of the words and a count of the rest, as in 'a, b and 3 more'."""
    shown = ", ".join(words[:most])
    return f"{shown} and {len(words) - most:,} more" if len(words) > most else shown
