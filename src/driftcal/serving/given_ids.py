"""The IDs that a caller passes to a recommender, as the text that the log has for them."""

from collections.abc import Iterable
from numbers import Number
from typing import Any
from uuid import UUID

import polars as pl

from driftcal.errors import DriftcalError
from driftcal.readers import frames
from driftcal.readers.values import as_text


def given_ids(given: Any, argument: str) -> list[str]:
    """Return one ID or several as a list of texts. An error names the `argument`."""
    if frames.is_frame(given):
        raise DriftcalError(f"{argument} takes IDs, not a frame: pass one of its columns")
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        given = [given]
    return [_as_id(value, argument) for value in given]


def _as_id(value: Any, argument: str) -> str:
    if isinstance(value, bytes):
        value = as_text(pl.Series([value]), argument).item()
    if isinstance(value, str | UUID):
        return str(value).strip()
    is_number = isinstance(value, Number) and not isinstance(value, bool)
    if is_number and value == value:  # Only NaN differs from itself.
        return str(value).removesuffix(".0")
    raise DriftcalError(f"{argument} must hold IDs, as text or numbers, not {value!r}")
