"""The threads that a job was given, for pieces of work that do not depend on each other."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_allowed = 1


def allow(count: int) -> None:
    global _allowed
    _allowed = count


def for_each(work: Callable[[T], None], pieces: Sequence[T]) -> None:
    """The first piece runs alone, so that what it works out for all of them is made once."""
    alone = 1 if _allowed > 1 else len(pieces)
    for piece in pieces[:alone]:
        work(piece)
    with ThreadPoolExecutor(_allowed) as pool:
        list(pool.map(work, pieces[alone:]))
