"""Times that are numbers: Unix timestamps, dates like 20200705, and a spreadsheet's day numbers."""

from typing import NamedTuple

import polars as pl

from driftcal.datasets.storage import collect
from driftcal.datasets.times.errors import TimeError, first_row
from driftcal.datasets.times.strptime import parse_with_polars
from driftcal.datasets.zones import NAIVE_TIME, localized

_MICROSECONDS_PER_UNIT = {"epoch_s": 1e6, "epoch_ms": 1e3, "epoch_us": 1.0, "epoch_ns": 1e-3}
#: The values of `time_format` that are no strftime pattern.
NUMERIC_FORMATS = (*_MICROSECONDS_PER_UNIT, "excel")
#: A spreadsheet's day number for 1 January 1970.
_EXCEL_EPOCH = 25569

_NUMBER = pl.col("time_number")
_DIGITS = _NUMBER.cast(pl.Int64, strict=False).cast(pl.String)


class _PackedDate(NamedTuple):
    """A way to write dates with no separators."""

    #: The possible numbers of digits. A number loses the zero that it starts with.
    lengths: tuple[int, ...]
    regex: str


_YEAR = r"(199|20[0-9])\d"
_MONTH = "(0[1-9]|1[0-2])"
_DAY = r"(0[1-9]|[12]\d|3[01])"
_UP_TO_HOUR = rf"{_YEAR}{_MONTH}{_DAY}([01]\d|2[0-3])"
#: By their patterns, the packed dates that could be timestamps too.
_PACKED_DATES = {
    "%Y%m%d%H": _PackedDate((10,), _UP_TO_HOUR),
    "%Y%m%d%H%M": _PackedDate((12,), rf"{_UP_TO_HOUR}[0-5]\d"),
    "%Y%m%d%H%M%S%f": _PackedDate((17,), rf"{_UP_TO_HOUR}[0-5]\d{{6}}"),
    "%Y%j": _PackedDate((7,), rf"{_YEAR}[0-3]\d\d"),
    "%d%m%Y": _PackedDate((7, 8), _DAY + _MONTH + _YEAR),
    "%m%d%Y": _PackedDate((7, 8), _MONTH + _DAY + _YEAR),
}
#: A column counts as packed dates if more than this share of it fits one of them.
_PACKED_SHARE = 0.95
#: So many rows are tried before all are, which rules out real timestamps quickly.
_TRIAL_ROWS = 100_000


def parse_numbers(rows: pl.LazyFrame, zone: str, time_format: str | None) -> pl.Expr:
    """Return an expression for the instants of `time_number`, which all of the `rows` have."""
    if time_format == "excel":
        seconds = ((_NUMBER - _EXCEL_EPOCH) * 86_400).round()
        times = localized(_from_microseconds(seconds * 1e6), zone)
    elif time_format:
        times = localized(_from_microseconds(_NUMBER * _MICROSECONDS_PER_UNIT[time_format]), "UTC")
    else:
        times = _detect_format(rows, zone)
    if row := first_row(rows.filter(times.is_null())):
        raise TimeError(row, f"cannot read the time {row['time_number']:.15g}")
    return times


def _detect_format(rows: pl.LazyFrame, zone: str) -> pl.Expr:
    """Read the numbers as dates that start with their year if most look so, or as timestamps."""
    largest, share_of_dates, share_of_datetimes = collect(
        rows.select(
            largest=_NUMBER.abs().max(),
            dates=_NUMBER.is_between(1900_01_01, 2199_12_31).mean(),
            datetimes=_NUMBER.is_between(1900_00_00_000000, 2200_00_00_000000).mean(),
        )
    ).row(0)
    if share_of_dates > 0.5:
        return parse_with_polars(_DIGITS, "%Y%m%d", zone)
    if share_of_datetimes > 0.5:
        return parse_with_polars(_DIGITS, "%Y%m%d%H%M%S", zone)
    if largest < 1e6 and (row := first_row(rows)):
        raise TimeError(
            row,
            f"the time {row['time_number']:.15g} is too small to be a timestamp. Set "
            "time_format: excel for a spreadsheet's day numbers, '%Y' for years, or epoch_s",
        )
    _refuse_packed_dates(rows, length=len(f"{largest:.0f}"))
    # From 1973 to 5138, a timestamp's magnitude gives away its unit.
    microseconds_per_unit = (
        pl.when(_NUMBER.abs() < 1e11)
        .then(_MICROSECONDS_PER_UNIT["epoch_s"])
        .when(_NUMBER < 1e14)
        .then(_MICROSECONDS_PER_UNIT["epoch_ms"])
        .when(_NUMBER < 1e17)
        .then(_MICROSECONDS_PER_UNIT["epoch_us"])
        .otherwise(_MICROSECONDS_PER_UNIT["epoch_ns"])
    )
    return localized(_from_microseconds(_NUMBER * microseconds_per_unit), "UTC")


def _refuse_packed_dates(rows: pl.LazyFrame, length: int) -> None:
    """Ask for the format of numbers like 2023110708.

    As timestamps, they would lie in the 1970s or past 2032, and all look like dates by chance.
    """
    settings = [
        f"time_format: '{pattern}'"
        for pattern, packed in _PACKED_DATES.items()
        if length in packed.lengths
        and _mostly_fit(rows.head(_TRIAL_ROWS), packed)
        and _mostly_fit(rows, packed)
    ]
    if settings and (row := first_row(rows)):
        raise TimeError(
            row,
            f"times such as {row['time_number']:.0f} look like dates. Set {' or '.join(settings)} "
            "or, if they are timestamps, one such as epoch_s",
        )


def _mostly_fit(rows: pl.LazyFrame, packed: _PackedDate) -> bool:
    fits = _DIGITS.str.zfill(max(packed.lengths)).str.contains(f"^{packed.regex}$")
    share = collect(rows.select(fits.mean())).item()
    return share is not None and share > _PACKED_SHARE


def _from_microseconds(microseconds: pl.Expr) -> pl.Expr:
    """Return times with no zone, or null outside the years from about 1020 to 9890."""
    in_range = pl.when(microseconds.is_between(-3e16, 2.5e17)).then(microseconds.round())
    return in_range.cast(pl.Int64, strict=False).cast(NAIVE_TIME)
