"""The Parquet format, as users' tools write it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.arrow_types import to_series
from driftcal.readers.columns import find_present
from driftcal.readers.part import Part
from driftcal.readers.streams import open_bytes

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

SUFFIXES: tuple[str, ...] = (".parquet", ".pq", ".parq")
MAGIC: bytes | None = b"PAR1"

#: So many rows are in memory at a time.
BATCH_ROWS = 1_000_000


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    with _open(part) as file:
        return list(file.schema_arrow.names)


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """Yield the rows. `#line` is a row's number."""
    with _open(part) as file:
        stored_names = find_present(wanted, file.schema_arrow.names, part)
        int96_names = {column.path for column in file.schema if column.physical_type == "INT96"}
        # If the file has none of the wanted columns, any other gives the number of rows.
        to_read = sorted(set(stored_names.values())) or file.schema_arrow.names[:1]
        first_row = 1
        for batch in file.iter_batches(BATCH_ROWS, columns=to_read, use_threads=False):
            columns = {
                name: to_series(batch[stored], batch.field(stored), stored in int96_names)
                for name, stored in stored_names.items()
            }
            yield pl.DataFrame(columns | {"#line": first_row + np.arange(len(batch))})
            first_row += len(batch)


@contextmanager
def _open(part: Part) -> Iterator["ParquetFile"]:
    import pyarrow.parquet

    try:
        with open_bytes(part) as stream:
            yield pyarrow.parquet.ParquetFile(
                stream, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
    except pyarrow.ArrowException as error:
        raise DriftcalError(f"cannot read {part} as Parquet: {error}") from None
