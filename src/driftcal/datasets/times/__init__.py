"""Reading a time column in any common spelling, and never guessing between two readings.

`stage` sorts each batch's values into ready times, numbers and text. `parse` then looks at the
whole column, since one 25/03/2020 anywhere settles what 03/04/2020 means. It hands the numbers to
`from_numbers` and the text to `from_text`, and `strptime` applies a pattern once it is known.
"""

import re
from datetime import datetime

import polars as pl

from driftcal.datasets.times.errors import TimeError, first_row
from driftcal.datasets.times.from_numbers import NUMERIC_FORMATS, parse_numbers
from driftcal.datasets.times.from_text import ParsedTimes, parse_text
from driftcal.datasets.zones import NAIVE_TIME, TIME, localized
from driftcal.errors import DriftcalError
from driftcal.readers.part import place


def stage(column: pl.Series, zone: str, time_format: str | None) -> list[pl.Series]:
    """Return the columns `time`, `time_number` and `time_text`. Each value goes to one of them."""
    value = pl.col("value")
    time = number = text = pl.lit(None)
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        time = value
    elif column.dtype in (pl.Date, pl.Datetime):
        time = localized(value.cast(NAIVE_TIME), zone)
    elif time_format and time_format not in NUMERIC_FORMATS:
        text = _text_for_pattern(value, column.dtype, time_format)
    elif column.dtype.is_numeric():
        number = value
    else:
        with_point = value.cast(pl.String).str.replace(",", ".", literal=True)
        number = with_point.cast(pl.Float64, strict=False)
        text = pl.when(number.is_null()).then(value.cast(pl.String))
    staged = column.to_frame("value").with_columns(
        time=time.cast(TIME), time_number=number.cast(pl.Float64), time_text=text.cast(pl.String)
    )
    return staged.drop("value").get_columns()


def parse(
    staged: pl.LazyFrame,
    zone: str,
    time_format: str | None,
    parts: list[str],
    date_order: str | None = None,
) -> ParsedTimes:
    """Return an expression that turns the staged columns into one column of instants.

    An error names a row by its `line` and its `part`, which is an index into `parts`. `date_order`
    is what an earlier call has found, for further rows of the same log.
    """
    readings = [pl.col("time")]
    numbers = staged.filter(pl.col("time_number").is_not_null())
    texts = staged.filter(pl.col("time_text").is_not_null())
    try:
        if first_row(numbers):
            readings.append(parse_numbers(numbers, zone, time_format))
        if first_row(texts):
            from_text, date_order = parse_text(texts, zone, time_format, date_order)
            readings.append(from_text)
    except TimeError as error:
        raise DriftcalError(f"{place(parts[error.part], error.line)}: {error}") from None
    return ParsedTimes(pl.coalesce(readings), date_order)


def _text_for_pattern(value: pl.Expr, dtype: pl.DataType, pattern: str) -> pl.Expr:
    """Return values as text, undoing what storing a date like 05072020 as a number does to it."""
    text = value.cast(pl.String)
    if dtype.is_float():
        text = text.str.strip_suffix(".0")
    is_all_digits = re.fullmatch("(%[YymdHMSj])+", pattern)
    if is_all_digits:
        width = len(datetime(2000, 1, 1).strftime(pattern))
        text = text.str.strip_suffix(".0").str.zfill(width)
    return text
