"""Reading a time column in any common spelling, and never guessing between two readings.

`stage` sorts each batch's values into ready times, numbers and text. `interpret` then looks at the
whole column, since one 25/03/2020 anywhere settles what 03/04/2020 means.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime, time
from typing import Any, NoReturn
from zoneinfo import ZoneInfo

import polars as pl

from driftcal.data.parquet import collect
from driftcal.errors import DriftcalError

TIME = pl.Datetime("us", "UTC")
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

Refuse = Callable[[dict[str, Any], str], NoReturn]


def localized(naive: pl.Expr, zone: str) -> pl.Expr:
    """Wall-clock times as instants. A time that summer time skips moves an hour on."""
    if zone == "UTC":
        return naive.dt.replace_time_zone("UTC")
    first, later = (
        value.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for value in (naive, naive + pl.duration(hours=1))
    )
    return pl.coalesce(first, later).dt.convert_time_zone("UTC")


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
        digits = number.cast(pl.Int64, strict=False).cast(pl.String)
        value = _parsed(digits, "%Y%m%d" if days > 0.5 else "%Y%m%d%H%M%S", zone)
    else:
        if largest < 1e6 and (row := _first(rows)):
            refuse(
                row,
                f"the time {row['time_number']:g} is too small to be a timestamp. Set time_format: "
                "excel for a spreadsheet's day numbers, '%Y' for years, or epoch_s",
            )
        # From 1973 to 5138, a timestamp's magnitude gives away its unit.
        unit = pl.when(number.abs() < 1e11).then(1e6).when(number < 1e14).then(1e3)
        value = localized(
            _microseconds(number * unit.when(number < 1e17).then(1.0).otherwise(1e-3)), "UTC"
        )
    if row := _first(rows.filter(value.is_null())):
        refuse(row, f"cannot read the time {row['time_number']:.15g}")
    return value


def _microseconds(count: pl.Expr) -> pl.Expr:
    in_range = pl.when(count.is_between(-3e16, 2.5e17)).then(count.round())
    return in_range.cast(pl.Int64, strict=False).cast(pl.Datetime("us"))


def _parsed(text: pl.Expr, spelling: str, zone: str) -> pl.Expr:
    value = text.str.to_datetime(spelling, time_unit="us", strict=False)
    if "z" not in spelling.replace("%Z", "") and "%+" not in spelling:
        value = localized(value, "UTC" if spelling.endswith(("UTC", "Z", "%s")) else zone)
    # %Y also accepts the 20 of 7/5/20, as the year 20.
    return pl.when(value.dt.year() >= 1000).then(value)


def _from_text(rows: pl.LazyFrame, zone: str, time_format: str | None, refuse: Refuse) -> pl.Expr:
    readings: list[tuple[list[str], pl.Expr]] = []
    failures = []
    orders = [[time_format]] if time_format else [_CLEAR + order for order in _ORDERS]
    for candidates in orders:
        used, value, unread = _cover(rows, candidates, zone)
        if unread:
            failures.append(unread)
        elif time_format or set(used) <= set(_CLEAR):
            return value
        else:
            readings.append((used, value))
    if not readings:
        row = max(failures, key=lambda row: (row["part"], row["line"]))
        fix = f"as '{time_format}'" if time_format else "(time_format can spell it out)"
        refuse(row, f"cannot read the time '{row['time_text']}' {fix}")
    for used, other in readings[1:]:
        if doubtful := _first(rows.filter(other != readings[0][1])):
            one, two = (next(s for s in u if s not in _CLEAR) for u in (readings[0][0], used))
            refuse(
                doubtful,
                f"the date '{doubtful['time_text']}' can be read in two ways, and so can all the "
                f"others. Set time_format: '{one}' or time_format: '{two}'",
            )
    return readings[0][1]


def _cover(
    rows: pl.LazyFrame, candidates: list[str], zone: str
) -> tuple[list[str], pl.Expr, dict[str, Any] | None]:
    """Add spellings until every row is read. Returns them, the times, and a row that none reads."""
    text, used = pl.col("time_text"), []
    value = pl.lit(None, TIME)
    row = _first(rows)
    while row:
        example = pl.DataFrame({"time_text": [row["time_text"]]})
        try:
            fits = (s for s in candidates if example.select(_parsed(text, s, zone)).item())
            spelling = next(fits, None)
        except pl.exceptions.PolarsError as error:
            raise DriftcalError(f"time_format '{candidates[0]}' is not valid: {error}") from None
        if spelling is None or spelling in used:
            break
        used.append(spelling)
        value = pl.coalesce(value, _parsed(text, spelling, zone))
        row = _first(rows.filter(value.is_null()))
    return used, value, row
