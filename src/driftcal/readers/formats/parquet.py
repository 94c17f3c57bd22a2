"""Parquet, with the types of warehouses and of pandas turned into plain ones."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.columns import present
from driftcal.readers.part import Part
from driftcal.readers.text import open_bytes

BATCH_ROWS = 1_000_000


@contextmanager
def _opened(part: Part) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        with open_bytes(part) as stream:
            yield pyarrow.parquet.ParquetFile(
                stream, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
    except pyarrow.ArrowException as error:
        raise DriftcalError(f"cannot read {part} as Parquet: {error}") from None


def header(part: Part, table: Table, expected: list[str]) -> list[str]:
    with _opened(part) as file:
        return list(file.schema_arrow.names)


def batches(part: Part, table: Table, wanted: list[str]) -> Iterator[pl.DataFrame]:
    """`#line` is the row's number."""
    with _opened(part) as file:
        stored, start = file.schema_arrow.names, 0
        places = present(wanted, stored, part)
        instants = {column.path for column in file.schema if column.physical_type == "INT96"}
        names = {stored[place] for place in places.values()}
        for batch in file.iter_batches(
            BATCH_ROWS, columns=sorted(names or stored[:1]), use_threads=False
        ):
            columns = {
                name: plain_column(
                    batch[stored[place]], batch.field(stored[place]), stored[place] in instants
                )
                for name, place in places.items()
            }
            rows = np.arange(start, start := start + len(batch))
            yield pl.DataFrame(columns | {"#line": rows + 1})


def plain_column(column: Any, field: Any, is_int96: bool = False) -> pl.Series:
    """An Arrow column in a type that polars and the other readers know."""
    import pyarrow as pa

    kind = column.type
    if pa.types.is_dictionary(kind):
        return plain_column(column.dictionary_decode(), field, is_int96)
    if isinstance(kind, pa.BaseExtensionType):
        extension, column = kind.extension_name, column.storage
    else:
        extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    if extension == "pandas.period":
        return _period_starts(column, field)
    if extension == "arrow.uuid":
        return (
            pl.Series(column)
            .bin.encode("hex")
            .str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
        )
    if pa.types.is_timestamp(kind) and (kind.tz or is_int96):
        # Spark and Hive store INT96 in UTC, though the file does not say so.
        column = column.cast(pa.timestamp(kind.unit, "UTC"))
    elif pa.types.is_decimal(kind):
        return _decimals(column)
    elif pa.types.is_float16(kind):
        column = column.cast(pa.float32())
    return pl.Series(column)


def _decimals(column: Any) -> pl.Series:
    """As text with no zeros at its end, which loses no digit of an ID."""
    import pyarrow as pa

    if column.type.precision <= 38 and column.type.scale >= 0:
        text = pl.Series(column.cast(pa.decimal128(38, column.type.scale))).cast(pl.String)
    else:
        text = pl.Series(
            [one if one is None else f"{one:f}" for one in column.to_pylist()], dtype=pl.String
        )
    return text.str.replace(r"\.0*$|(\.\d*?[1-9])0+$", "$1")


def _period_starts(ordinals: Any, field: Any) -> pl.Series:
    import pandas as pd

    step = getattr(field.type, "freq", None)
    step = step or json.loads(field.metadata[b"ARROW:extension:metadata"])["freq"]
    periods = pd.PeriodIndex.from_ordinals(np.asarray(ordinals.fill_null(pd.NaT.value)), freq=step)
    return pl.Series(periods.start_time.to_numpy().astype("datetime64[us]"))
