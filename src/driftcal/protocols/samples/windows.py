"""Numbering the windows of a log. Window 1 is the newest."""

from bisect import bisect_left
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from driftcal.config.windows import Cutting, Size
from driftcal.datasets.storage import collect
from driftcal.datasets.zones import TIME, to_microseconds, wall_clock

_MONTHS_IN = {"mo": 1, "y": 12}
#: How many of a unit make the next larger one.
_PER_LARGER_UNIT = {"s": 60, "m": 60, "h": 24, "mo": 12}
#: Weeks start on Monday, which was three days before 1 January 1970.
_SECONDS_FROM_MONDAY = 3 * 86_400
_MICROSECONDS = 1_000_000


def number(rows: pl.LazyFrame, cutting: Cutting, end: datetime, zone: str) -> pl.LazyFrame:
    """Add the column `window` to rows that lie at or before `end`."""
    last = pl.lit(end, TIME)
    if cutting.anchor == "user":
        last_by_user = collect(rows.group_by("user").agg(last=pl.col("time").max()))
        rows = rows.join(last_by_user.lazy(), on="user", maintain_order="left")
        last = pl.col("last")
    if cutting.anchor == "calendar":
        windows_back = _calendar_windows_back(pl.col("time"), last, cutting.duration, zone)
    else:
        windows_back = _whole_windows_back(pl.col("time"), last, cutting.duration, zone)
    window = (windows_back.clip(0, 2**31 - 2) + 1).cast(pl.Int32)
    return rows.with_columns(window=window).drop("last", strict=False)


def up_to(rows: pl.LazyFrame, size: Size, end: datetime, zone: str) -> pl.LazyFrame:
    """Return the rows at or before `end`, with the column `window` of their calendar windows."""
    return number(rows.filter(pl.col("time") <= end), Cutting(size=str(size)), end, zone)


def before(rows: pl.DataFrame, cutting: Cutting, clock: dict[str, Any]) -> pl.DataFrame:
    """Return the rows that lie before a period, which is given by its sample's `clock`."""
    numbered = number(rows.lazy(), cutting, datetime.fromisoformat(clock["end"]), clock["zone"])
    return collect(numbered.filter(pl.col("window") > clock["window"]))


def period_start(cutting: Cutting, clock: dict[str, Any]) -> int:
    """Return the first microsecond of a period, which is given by its sample's `clock`."""

    def is_in_or_after(microseconds: int) -> bool:
        row = pl.DataFrame({"time": [microseconds]}).cast(TIME)
        return before(row, cutting, clock).is_empty()

    # Searching by the windows' own numbering is right under every anchor, size and zone.
    end = to_microseconds(datetime.fromisoformat(clock["end"]), clock["zone"])
    times = range(end - 2 * int(clock["window"] * cutting.duration.microseconds), end + 1)
    return times[bisect_left(times, True, key=is_in_or_after)]


def is_aligned(size: Size) -> bool:
    """Return whether the size divides the next larger unit, as half-years divide a year."""
    return _PER_LARGER_UNIT.get(size.unit, 1) % size.number == 0


def day(time: datetime, zone: str) -> str:
    """Return the date on the zone's clocks, such as 2024-05-31."""
    return time.astimezone(ZoneInfo(zone)).date().isoformat()


def spelled(end: datetime, size: Size, zone: str) -> str:
    """Return the end of a window as `windows.end` takes it."""
    if size.has_clock_unit:
        return end.astimezone(ZoneInfo(zone)).isoformat()
    return day(end, zone)


def _calendar_windows_back(time: pl.Expr, last: pl.Expr, size: Size, zone: str) -> pl.Expr:
    """Return how many boundaries of calendar windows lie between `time` and `last`."""
    time_unit, last_unit = (_calendar_unit(wall_clock(at, zone), size) for at in (time, last))
    if is_aligned(size):
        return last_unit // size.number - time_unit // size.number
    return (last_unit - time_unit) // size.number


def _calendar_unit(wall_time: pl.Expr, size: Size) -> pl.Expr:
    """Return the running number of the day, week, month or other unit that holds the time."""
    if size.unit in _MONTHS_IN:
        return _month(wall_time) // _MONTHS_IN[size.unit]
    seconds = wall_time.dt.epoch("us") // _MICROSECONDS
    if size.unit == "w":
        seconds += _SECONDS_FROM_MONDAY
    return seconds // (size.seconds // size.number)


def _whole_windows_back(time: pl.Expr, last: pl.Expr, size: Size, zone: str) -> pl.Expr:
    """Return how many whole windows fit between `time` and `last`."""
    if not size.has_clock_unit:  # A day is 23 or 25 hours when the clocks change.
        time, last = wall_clock(time, zone), wall_clock(last, zone)
    if size.unit not in _MONTHS_IN:
        return (last.dt.epoch("us") - time.dt.epoch("us")) // (size.seconds * _MICROSECONDS)
    months = size.number * _MONTHS_IN[size.unit]
    by_month_alone = (_month(last) - _month(time)) // months
    boundary = last.dt.offset_by(pl.format("{}mo", -by_month_alone * months))
    return pl.when(time > boundary).then(by_month_alone - 1).otherwise(by_month_alone)


def _month(wall_time: pl.Expr) -> pl.Expr:
    return wall_time.dt.year().cast(pl.Int64) * 12 + wall_time.dt.month() - 1
