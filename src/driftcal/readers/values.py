"""Cells as text whatever their type in the file, and the spellings of a missing value."""

from contextlib import suppress

import polars as pl

from driftcal.readers.columns import ShapeError

#: How exports spell a missing number or time. As an ID, each is just text.
_MISSING = ["nan", "-nan", "n/a", "#n/a", "na", "<na>", "nat", "null", "none"]
_LONGEST_MISSING = max(map(len, _MISSING))
#: How MySQL, SAP and .NET write that there is no date.
_ZERO_DATE = r"^(0000[-/.]?00[-/.]?00|00[-/.]00[-/.]0000|0001-01-01)([ T][0:.+Z ]*(UTC)?)?$"


def as_text(column: pl.Series, source: object) -> pl.Series:
    """Return IDs or other labels as text. The integer 7 and the float 7.0 both give '7'."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise ShapeError(
            f"{source}: the column '{column.name}' holds lists or nested objects, not single values"
        )
    if column.dtype == pl.Binary:
        return _bytes_as_text(column)
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _bytes_as_text(column: pl.Series) -> pl.Series:
    """Hive and Impala store text as bytes. Bytes that are no printable UTF-8 are shown in hex."""
    with suppress(pl.exceptions.PolarsError):
        text = column.cast(pl.String)
        if not text.str.contains(r"\p{C}").any():
            return text
    return column.bin.encode("hex")


def without_missing(column: pl.Series) -> pl.Series:
    """Return a column of numbers or times with null for each spelling of a missing value."""
    # A look at the lengths is quick, and rules out most columns of times.
    if column.dtype != pl.String or not (column.str.len_bytes() <= _LONGEST_MISSING).any():
        return column
    return _null_where(column, column.str.to_lowercase().is_in(_MISSING))


def without_missing_times(column: pl.Series) -> pl.Series:
    """Return the same as `without_missing`, with null for dates like 0000-00-00 too."""
    column = without_missing(column)
    if column.dtype in (pl.Date, pl.Datetime):
        return _null_where(column, column.dt.year() <= 1)
    if column.dtype == pl.String and column.str.starts_with("00").any():
        return _null_where(column, column.str.contains(_ZERO_DATE))
    return column


def _null_where(column: pl.Series, is_missing: pl.Series) -> pl.Series:
    return column.set(is_missing.fill_null(False), None)
