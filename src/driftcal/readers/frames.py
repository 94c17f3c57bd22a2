"""A user's polars or pandas frame as a polars DataFrame, with the types that a file would give.

`name` is what messages call the frame. pandas is imported only if the frame is one of its own.
"""

import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import polars as pl

from driftcal.errors import DriftcalError
from driftcal.readers.arrow_types import to_series


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or _is_pandas(value)


def column_names(frame: Any, name: str) -> list[str]:
    """Return the names of the columns as text. A pandas index that has a name counts as one."""
    if _is_pandas(frame):
        return [*map(str, frame.columns), *_index_levels(frame)]
    try:
        return _require_polars(frame, name).collect_schema().names()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise DriftcalError(f"cannot compute {name}: {error}") from None


def to_polars(frame: Any, name: str, only: Collection[str] | None = None) -> pl.DataFrame:
    """Return the frame with all its columns, or with those that `only` names."""
    if _is_pandas(frame):
        return _from_pandas(frame, name, only)
    frame = _require_polars(frame, name)
    if only is not None:
        frame = frame.select(pl.nth(list(map(column_names(frame, name).index, only))))
    if isinstance(frame, pl.LazyFrame):
        try:
            frame = frame.collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise DriftcalError(f"cannot compute {name}: {error}") from None
    if any(isinstance(dtype, pl.Decimal | pl.Object) for dtype in frame.dtypes):
        return pl.DataFrame([_plain(column) for column in frame])
    return frame


def _is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _require_polars(frame: object, name: str) -> pl.DataFrame | pl.LazyFrame:
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        raise DriftcalError(
            f"{name} must be a polars or pandas DataFrame, not {type(frame).__name__}"
        )
    return frame


def _plain(column: pl.Series) -> pl.Series:
    """Return decimals and Python objects as text, and any other column as it is."""
    if column.dtype == pl.Decimal:
        return _from_arrow(column.to_arrow()).alias(column.name)
    if column.dtype == pl.Object:
        texts = [None if cell is None else str(cell) for cell in column]
        return pl.Series(column.name, texts, pl.String)
    return column


def _index_levels(frame: Any) -> dict[str, int]:
    """Return the position of each level of a pandas index by its name, unless a column has that."""
    return {
        str(label): level
        for level, label in enumerate(frame.index.names)
        if label is not None and label not in frame.columns
    }


def _from_pandas(frame: Any, name: str, only: Collection[str] | None) -> pl.DataFrame:
    columns = [(str(label), column) for label, column in frame.items()]
    for label, level in _index_levels(frame).items():
        columns.append((label, frame.index.get_level_values(level).to_series()))
    converted = {}
    for label, column in columns:
        if label in converted:
            raise DriftcalError(f"{name} has several columns named '{label}'; rename one")
        if only is None or label in only:
            try:
                converted[label] = _from_pandas_column(column)
            except UnicodeEncodeError:
                raise DriftcalError(f"{name}: the column '{label}' is not valid Unicode") from None
    return pl.DataFrame(converted)


def _from_pandas_column(column: Any) -> pl.Series:
    """Return the column with its own type. Cells that share none become text, as in a CSV file."""
    import pyarrow as pa

    if column.dtype == "category" and column.cat.categories.dtype.kind == "M":
        column = column.astype(column.cat.categories.dtype)  # Arrow would drop the time zone.
    if column.dtype != object or _has_one_type(column):
        with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
            return _from_arrow(pa.array(column, from_pandas=True))
    cells = zip(column, column.isna(), strict=True)
    texts = [None if is_missing else str(cell) for cell, is_missing in cells]
    return pl.Series(values=texts, dtype=pl.String)


def _has_one_type(column: Any) -> bool:
    """Return whether Python objects are all alike.

    Arrow would convert them to one type. Beside a time with a zone, it reads one without as UTC.
    """
    from pandas.api.types import infer_dtype

    if infer_dtype(column) in ("string", "integer"):  # This is quick, and settles most columns.
        return True
    kinds = {(type(cell), getattr(cell, "tzinfo", None) is None) for cell in column.dropna()}
    return len(kinds) <= 1


def _from_arrow(array: Any) -> pl.Series:
    import pyarrow as pa

    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    return to_series(array, pa.field("", array.type))
