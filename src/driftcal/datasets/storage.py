"""driftcal's own Parquet files, written and queried in batches so that none need fit in memory.

The user's Parquet files are read by `readers.formats.parquet`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import polars as pl

from driftcal.files import atomic


@contextmanager
def writer(path: Path) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that appends a frame to a new file. It must be called at least once."""
    from pyarrow.parquet import ParquetWriter

    with atomic(path) as partial, ExitStack() as stack:
        file: ParquetWriter | None = None

        def append(frame: pl.DataFrame) -> None:
            nonlocal file
            table = frame.to_arrow()
            if file is None:  # The first frame gives the schema.
                file = stack.enter_context(ParquetWriter(partial, table.schema, compression="zstd"))
            file.write_table(table)

        yield append


def write(path: Path, frames: Iterable[pl.DataFrame]) -> None:
    """Write frames of one schema as one file."""
    with writer(path) as append:
        for frame in frames:
            append(frame)


def sink(path: Path, query: pl.LazyFrame) -> None:
    """Stream a query's result into a file."""
    with atomic(path) as partial:
        query.sink_parquet(partial, engine="streaming")


def scan(path: Path) -> pl.LazyFrame:
    """Return a query over a file. A * or [ in its path is no wildcard."""
    return pl.scan_parquet(path, glob=False)


def read(path: Path) -> pl.DataFrame:
    return scan(path).collect()


def collect(query: pl.LazyFrame) -> pl.DataFrame:
    """Return a query's result, without holding all of its input in memory."""
    return query.collect(engine="streaming")


def row_count(rows: pl.LazyFrame) -> int:
    return int(collect(rows.select(pl.len())).item())
