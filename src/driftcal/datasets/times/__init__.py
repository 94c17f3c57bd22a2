"""Reading a time column in any common spelling, and never guessing between two readings.

`stage` sorts each batch's values into ready times, numbers and text. `interpret` then looks at the
whole column, since one 25/03/2020 anywhere settles what 03/04/2020 means.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from typing import Any, NoReturn
from zoneinfo import ZoneInfo

import polars as pl

from driftcal.datasets.parquet import collect
from driftcal.datasets.times.strptime import by_pattern, parsed
from driftcal.datasets.zones import TIME, localized

_PER_UNIT = {"epoch_s": 1e6, "epoch_ms": 1e3, "epoch_us": 1.0, "epoch_ns": 1e-3}
_NUMERIC = (*_PER_UNIT, "excel")
_CLOCKS = ["", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %H:%M"]
_ZONES = ["", "%#z", " UTC"]


def _spellings(*days: str) -> list[str]:
    return [
        day + clock + zone
        for day in days
        for clock in _CLOCKS
        for zone in _ZONES
        if clock or not zone
    ]


_CLEAR = [
    *(f"%Y-%m-%dT{clock}{zone}" for clock in ("%H:%M:%S%.f", "%H:%M") for zone in _ZONES),
    *_spellings("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *_spellings("%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%B-%Y", "%d-%B-%y"),
    *_spellings("%Y%m%d"),
    "%Y%m%dT%H%M%S",
    "%Y%m%dT%H%M%S%#z",
    "%a %b %d %H:%M:%S %z %Y",
    "%a %b %d %H:%M:%S %Y",
    "%a, %d %b %Y %H:%M:%S %z",
]
_ORDERS = [
    _spellings("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"),
    _spellings("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"),
    _spellings("%y/%m/%d", "%y-%m-%d"),
]

_YEAR, _MONTH, _DAY = r"(199|20[0-9])\d", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_HOUR = rf"{_YEAR}{_MONTH}{_DAY}([01]\d|2[0-3])"
#: Dates with no separators, by their pattern: their numbers of digits, and their shape.
_PACKED = {
    "%Y%m%d%H": ((10,), _HOUR),
    "%Y%m%d%H%M": ((12,), rf"{_HOUR}[0-5]\d"),
    "%Y%m%d%H%M%S%f": ((17,), rf"{_HOUR}[0-5]\d{{6}}"),
    "%Y%j": ((7,), rf"{_YEAR}[0-3]\d\d"),
    "%d%m%Y": ((7, 8), _DAY + _MONTH + _YEAR),
    "%m%d%Y": ((7, 8), _MONTH + _DAY + _YEAR),
}

Refuse = Callable[[dict[str, Any], str], NoReturn]


def instant(moment: str, zone: str, end_of_day: bool = False) -> datetime:
    """A config's date or time. A bare date stands for its first instant, or its last."""
    if "T" in moment:
        value = datetime.fromisoformat(moment)
    else:
        value = datetime.combine(date.fromisoformat(moment), time.max if end_of_day else time.min)
    return value.replace(tzinfo=value.tzinfo or ZoneInfo(zone)).astimezone(UTC)


def stage(column: pl.Series, zone: str, time_format: str | None) -> pl.DataFrame:
    value, ready = pl.col(column.name), pl.lit(None)
    number, text = pl.lit(None), pl.lit(None)
    if column.dtype == pl.Date or column.dtype == pl.Datetime:
        aware = getattr(column.dtype, "time_zone", None)
        ready = value if aware else localized(value.cast(pl.Datetime("us")), zone)
    elif time_format and time_format not in _NUMERIC:
        text = value.cast(pl.String).str.strip_suffix(".0" if column.dtype.is_float() else "")
        if re.fullmatch(
            "(%[YymdHMSj])+", time_format
        ):  # As a number, it may have lost a first zero.
            width = len(datetime(2000, 1, 1).strftime(time_format))
            text = text.str.strip_suffix(".0").str.zfill(width)
    elif column.dtype.is_numeric():
        number = value
    else:
        number = value.cast(pl.String).str.replace(",", ".", literal=True)
        number = number.cast(pl.Float64, strict=False)
        text = pl.when(number.is_null()).then(value.cast(pl.String))
    return (
        column.to_frame()
        .with_columns(
            ready.cast(TIME).alias("#time"),
            number.cast(pl.Float64).alias("#number"),
            text.cast(pl.String).alias("#text"),
        )
        .select(time="#time", time_number="#number", time_text="#text")
    )


def interpret(staged: pl.LazyFrame, zone: str, time_format: str | None, refuse: Refuse) -> pl.Expr:
    """The staged columns as one time. `refuse` is given the first row that cannot be read."""
    readings = [pl.col("time")]
    numbers = staged.filter(pl.col("time_number").is_not_null())
    if _first(numbers):
        readings.append(_from_numbers(numbers, zone, time_format, refuse))
    texts = staged.filter(pl.col("time_text").is_not_null())
    if _first(texts):
        readings.append(_from_text(texts, zone, time_format, refuse))
    return pl.coalesce(readings)


def _first(rows: pl.LazyFrame) -> dict[str, Any] | None:
    return next(collect(rows.head(1)).iter_rows(named=True), None)


def _from_numbers(
    rows: pl.LazyFrame, zone: str, time_format: str | None, refuse: Refuse
) -> pl.Expr:
    number = pl.col("time_number")
    digits = number.cast(pl.Int64, strict=False).cast(pl.String)
    largest, days, seconds = collect(
        rows.select(
            largest=number.abs().max(),
            days=number.is_between(19000101, 21991231).mean(),
            seconds=number.is_between(1.9e13, 2.2e13).mean(),
        )
    ).row(0)
    if time_format == "excel":
        value = localized(_microseconds(((number - 25569) * 86400).round() * 1e6), zone)
    elif time_format:
        value = localized(_microseconds(number * _PER_UNIT[time_format]), "UTC")
    elif max(days, seconds) > 0.5:
        value = parsed(digits, "%Y%m%d" if days > 0.5 else "%Y%m%d%H%M%S", zone)
    else:
        if largest < 1e6 and (row := _first(rows)):
            refuse(
                row,
                f"the time {row['time_number']:.15g} is too small to be a timestamp. Set "
                "time_format: excel for a spreadsheet's day numbers, '%Y' for years, or epoch_s",
            )
        _refuse_packed_dates(rows, digits, largest, refuse)
        # From 1973 to 5138, a timestamp's magnitude gives away its unit.
        unit = pl.when(number.abs() < 1e11).then(1e6).when(number < 1e14).then(1e3)
        value = localized(
            _microseconds(number * unit.when(number < 1e17).then(1.0).otherwise(1e-3)), "UTC"
        )
    if row := _first(rows.filter(value.is_null())):
        refuse(row, f"cannot read the time {row['time_number']:.15g}")
    return value


def _refuse_packed_dates(
    rows: pl.LazyFrame, digits: pl.Expr, largest: float, refuse: Refuse
) -> None:
    """As timestamps, these would lie in the 1970s or past 2032, and all be dates by chance."""
    length, patterns = len(f"{largest:.0f}"), []
    for pattern, (lengths, shape) in _PACKED.items():
        if length in lengths:
            fits = digits.str.zfill(lengths[-1]).str.contains(f"^{shape}$").mean()
            shares = (collect(some.select(fits)).item() or 0 for some in (rows.head(10**5), rows))
            if all(share > 0.95 for share in shares):
                patterns.append(f"time_format: '{pattern}'")
    if patterns and (row := _first(rows)):
        refuse(
            row,
            f"times such as {row['time_number']:.0f} look like dates. Set {' or '.join(patterns)} "
            "or, if they are timestamps, one such as epoch_s",
        )


def _microseconds(count: pl.Expr) -> pl.Expr:
    in_range = pl.when(count.is_between(-3e16, 2.5e17)).then(count.round())
    return in_range.cast(pl.Int64, strict=False).cast(pl.Datetime("us"))


def _from_text(rows: pl.LazyFrame, zone: str, time_format: str | None, refuse: Refuse) -> pl.Expr:
    # Beside its day numbers, a spreadsheet may have cells with a date format, which come as text.
    if time_format and time_format != "excel":
        value = by_pattern(rows, pl.col("time_text"), time_format, zone)
        if row := _first(rows.filter(value.is_null())):
            refuse(row, f"cannot read the time '{row['time_text']}' as '{time_format}'")
        return value
    readings: list[tuple[list[str], pl.Expr]] = []
    failures = []
    for order in _ORDERS:
        used, value, unread = _cover(rows, _CLEAR + order, zone)
        if unread:
            failures.append(unread)
        elif set(used) <= set(_CLEAR):
            _refuse_year_first(rows, used, value, zone, refuse)
            return value
        else:
            readings.append((used, value))
    if not readings:
        row = max(failures, key=lambda row: (row["part"], row["line"]))
        refuse(row, f"cannot read the time '{row['time_text']}' (time_format can spell it out)")
    for used, other in readings[1:]:
        if doubtful := _first(rows.filter(other != readings[0][1])):
            one, two = (next(s for s in u if s not in _CLEAR) for u in (readings[0][0], used))
            refuse(
                doubtful,
                f"the date '{doubtful['time_text']}' can be read in two ways, and no other row "
                f"settles which. Set time_format: '{one}' or time_format: '{two}'",
            )
    return readings[0][1]


def _refuse_year_first(
    rows: pl.LazyFrame, used: list[str], value: pl.Expr, zone: str, refuse: Refuse
) -> None:
    """24.03.01 usually has its day first. A log that is shorter the other way round is in doubt."""
    swapped = {one: re.sub("%d(.*)%y", r"%y\1%d", one) for one in used if "%y" in one}
    if not swapped:
        return
    other = pl.coalesce(parsed(pl.col("time_text"), swapped.get(one, one), zone) for one in used)
    is_shorter = other.is_not_null().all() & (other.max() - other.min() < value.max() - value.min())
    if collect(rows.select(is_shorter)).item() and (row := _first(rows)):
        day_first, year_first = next(iter(swapped.items()))
        refuse(
            row,
            f"the date '{row['time_text']}' can be read in two ways, and no other row settles "
            f"which. Set time_format: '{year_first}' or time_format: '{day_first}'",
        )


def _cover(
    rows: pl.LazyFrame, candidates: list[str], zone: str
) -> tuple[list[str], pl.Expr, dict[str, Any] | None]:
    """Add spellings until every row is read. Returns them, the times, and a row that none reads."""
    text, used = pl.col("time_text"), []
    value = pl.lit(None, TIME)
    row = _first(rows)
    while row:
        example = pl.DataFrame({"time_text": [row["time_text"]]})
        spelling = next(
            (s for s in candidates if example.select(parsed(text, s, zone)).item()), None
        )
        if spelling is None or spelling in used:
            break
        used.append(spelling)
        value = pl.coalesce(value, parsed(text, spelling, zone))
        row = _first(rows.filter(value.is_null()))
    return used, value, row
