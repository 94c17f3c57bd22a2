"""A polars or pandas frame that the Python API was given in place of a file."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from driftcal.config.datasets import Table
from driftcal.readers import frames
from driftcal.readers.columns import find_present
from driftcal.readers.part import Part

#: No file has this format. `Part.frame` says that a part is a frame.
SUFFIXES: tuple[str, ...] = ()
MAGIC: bytes | None = None


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    return frames.column_names(part.frame, str(part))


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """Yield all rows as one batch. `#line` is a row's number."""
    stored_names = find_present(wanted, header(part, table, wanted), part)
    rows = frames.to_polars(part.frame, str(part), only=set(stored_names.values()))
    columns = {name: rows[stored] for name, stored in stored_names.items()}
    yield pl.DataFrame(columns | {"#line": 1 + np.arange(len(rows))})
