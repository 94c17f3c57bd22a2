"""What a reader skipped or doubts, for whoever asked for the table."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_taken: ContextVar[list[str] | None] = ContextVar("notices", default=None)


@contextmanager
def collected() -> Iterator[list[str]]:
    notices: list[str] = []
    token = _taken.set(notices)
    try:
        yield notices
    finally:
        _taken.reset(token)


def note(text: str) -> None:
    """A table is often opened more than once, and each notice is given once."""
    if (notices := _taken.get()) is not None and text not in notices:
        notices.append(text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def first_few(words: list[str], most: int) -> str:
    """Return at most so many of the words and a count of the rest, as in 'a, b and 3 more'."""
    shown = ", ".join(words[:most])
    return f"{shown} and {len(words) - most:,} more" if len(words) > most else shown
