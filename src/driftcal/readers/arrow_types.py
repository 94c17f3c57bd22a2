"""Arrow columns as polars series, with the types of warehouses and of pandas made plain."""

import json
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:
    import pyarrow as pa

#: The most digits that polars' decimals hold.
_MAX_PRECISION = 38


def to_series(column: "pa.Array", field: "pa.Field", is_int96: bool = False) -> pl.Series:
    """Return a column with UUIDs and decimals as text, and with pandas' periods as their starts.

    `is_int96` says that the column was stored as Parquet's old type of timestamp.
    """
    import pyarrow as pa

    arrow_type = column.type
    if pa.types.is_dictionary(arrow_type):
        return to_series(column.dictionary_decode(), field, is_int96)
    if isinstance(arrow_type, pa.BaseExtensionType):
        extension, column = arrow_type.extension_name, column.storage
    else:
        extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    if extension == "pandas.period":
        return _period_starts(column, field)
    if extension == "arrow.uuid":
        return _uuids_as_text(column)
    if pa.types.is_decimal(arrow_type):
        return _decimals_as_text(column)
    if pa.types.is_timestamp(arrow_type) and (arrow_type.tz or is_int96):
        # Spark and Hive store INT96 in UTC, though the file does not say so.
        column = column.cast(pa.timestamp(arrow_type.unit, "UTC"))
    elif pa.types.is_float16(arrow_type):
        column = column.cast(pa.float32())
    return pl.Series(column)


def _uuids_as_text(column: "pa.Array") -> pl.Series:
    digits = pl.Series(column).bin.encode("hex")
    return digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")


def _decimals_as_text(column: "pa.Array") -> pl.Series:
    """Return 12.50 as '12.5' and 12.00 as '12'. Unlike a float, text keeps each digit of an ID."""
    import pyarrow as pa

    if column.type.precision <= _MAX_PRECISION and column.type.scale >= 0:
        decimals = column.cast(pa.decimal128(_MAX_PRECISION, column.type.scale))
        text = pl.Series(decimals).cast(pl.String)
    else:
        texts = [None if value is None else f"{value:f}" for value in column.to_pylist()]
        text = pl.Series(texts, dtype=pl.String)
    return text.str.replace(r"\.0*$|(\.\d*?[1-9])0+$", "$1")


def _period_starts(ordinals: "pa.Array", field: "pa.Field") -> pl.Series:
    import pandas as pd

    frequency = getattr(field.type, "freq", None)
    if not frequency:
        frequency = json.loads(field.metadata[b"ARROW:extension:metadata"])["freq"]
    ordinals = np.asarray(ordinals.fill_null(pd.NaT.value))
    periods = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
    return pl.Series(periods.start_time.to_numpy().astype("datetime64[us]"))
