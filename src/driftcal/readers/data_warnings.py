"""Warnings about the data. They are collected, so that a job can save them with its results."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from driftcal.files import read_json

_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Yield a list that receives the warnings which `add_warning` is given inside the block."""
    texts: list[str] = []
    token = _warnings.set(texts)
    try:
        yield texts
    finally:
        _warnings.reset(token)


def add_warning(warning: str) -> None:
    """Add a warning to the innermost `collected` list, if there is one.

    A repeat is dropped, since a table is often opened more than once.
    """
    texts = _warnings.get()
    if texts is not None and warning not in texts:
        texts.append(warning)


def warnings_in(summaries: list[Path]) -> list[str]:
    """Return the distinct warnings that jobs have saved in these JSON files."""
    texts = [text for summary in summaries for text in read_json(summary).get("warnings", [])]
    return list(dict.fromkeys(texts))


def warn(texts: Iterable[str]) -> None:
    """Raise Python warnings that point at the line which called the API."""
    for text in texts:
        warnings.warn(text, stacklevel=3)
