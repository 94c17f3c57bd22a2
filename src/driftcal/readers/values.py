"""Cells as text, whatever their type in the file."""

from contextlib import suppress

import polars as pl

from driftcal.readers.columns import ShapeError

#: How exports spell a missing number or time. As an ID, each is just text.
_MISSING = ["nan", "-nan", "n/a", "#n/a", "na", "<na>", "nat", "null", "none"]
#: How MySQL, SAP and .NET write that there is no date.
_ZERO_DATE = r"^(0000[-/.]?00[-/.]?00|00[-/.]00[-/.]0000|0001-01-01)([ T][0:.+Z ]*(UTC)?)?$"


def as_text(column: pl.Series, source: object) -> pl.Series:
    """IDs and other labels as text. A whole number reads the same whatever its type."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise ShapeError(
            f"{source}: the column '{column.name}' holds lists or nested objects, not single values"
        )
    if column.dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):  # Hive and Impala store text without saying so.
            if not (text := column.cast(pl.String)).str.contains(r"\p{C}").any():
                return text
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def without_missing(column: pl.Series) -> pl.Series:
    """For numbers and times."""
    if column.dtype != pl.String or not (column.str.len_bytes() <= 4).any():
        return column
    return column.set(column.str.to_lowercase().is_in(_MISSING).fill_null(False), None)


def without_missing_times(column: pl.Series) -> pl.Series:
    """The column with null for each spelling of a missing value, and for dates like 0000-00-00."""
    column = without_missing(column)
    if column.dtype in (pl.Date, pl.Datetime):
        return column.set((column.dt.year() <= 1).fill_null(False), None)
    if column.dtype != pl.String or not column.str.starts_with("00").any():
        return column
    return column.set(column.str.contains(_ZERO_DATE).fill_null(False), None)
