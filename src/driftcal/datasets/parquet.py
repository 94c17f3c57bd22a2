"""Writing Parquet piece by piece, so that a large table is never in memory whole."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import polars as pl

from driftcal.files import atomic


@contextmanager
def writer(path: Path) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that appends a frame. It must be called at least once."""
    import pyarrow.parquet

    with atomic(path) as partial, ExitStack() as stack:
        file = None

        def append(frame: pl.DataFrame) -> None:
            nonlocal file
            table = frame.to_arrow()
            file = file or stack.enter_context(
                pyarrow.parquet.ParquetWriter(partial, table.schema, compression="zstd")
            )
            file.write_table(table)

        yield append


def write(path: Path, frames: Iterable[pl.DataFrame]) -> None:
    with writer(path) as append:
        for frame in frames:
            append(frame)


def sink(path: Path, frame: pl.LazyFrame) -> None:
    with atomic(path) as partial:
        frame.sink_parquet(partial, engine="streaming")


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False)


def read(path: Path) -> pl.DataFrame:
    return scan(path).collect()


def collect(frame: pl.LazyFrame) -> pl.DataFrame:
    return frame.collect(engine="streaming")
