"""Converting between instants and the wall-clock times of a time zone, by Python's zoneinfo.

polars has a copy of the time-zone database built in, and it is not always of the same year.
"""

import bisect
import functools
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

#: The type of an instant, and so of every time in a log.
TIME = pl.Datetime("us", "UTC")
#: The type of a wall-clock time, which has no zone.
NAIVE_TIME = pl.Datetime("us")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Changes of the clocks are looked for between these two seconds.
_FIRST_SECOND = int(datetime(1850, 1, 1, tzinfo=UTC).timestamp())
_LAST_SECOND = int(datetime(2200, 1, 1, tzinfo=UTC).timestamp())
#: No zone has changed its clocks twice within so many seconds.
_STEP_SECONDS = 3 * 86_400


def wall_clock(instants: pl.Expr, zone: str) -> pl.Expr:
    """Return what the zone's clocks show at these instants."""
    if zone == "UTC":
        return instants.dt.replace_time_zone(None)
    changes, offsets = _clock_changes(zone)
    return _shifted(instants, changes, offsets).cast(NAIVE_TIME)


def localized(wall_times: pl.Expr, zone: str) -> pl.Expr:
    """Return wall-clock times as instants. A repeated hour is its first; a skipped one moves on."""
    if zone == "UTC":
        return wall_times.dt.replace_time_zone("UTC")
    return _shifted(wall_times, *_shifts_from_wall_clock(zone)).cast(TIME)


def localized_microseconds(wall_times: np.ndarray, zone: str) -> np.ndarray:
    """Return what `localized` does, for times that are microseconds since 1970."""
    if zone == "UTC":
        return wall_times
    boundaries, shifts = _shifts_from_wall_clock(zone)
    return wall_times + shifts[np.searchsorted(boundaries, wall_times, "right")]


def _shifts_from_wall_clock(zone: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the wall-clock times at which the offset changes, and what turns each into UTC."""
    changes, offsets = _clock_changes(zone)
    # On the wall clock, the old offset holds until the repeated or skipped hour is over.
    return changes + np.maximum(offsets[:-1], offsets[1:]), -offsets


def to_microseconds(time: datetime, zone: str) -> int:
    """Return the microseconds since 1970 began. A time with no zone is on that zone's clocks."""
    with_zone = time.replace(tzinfo=time.tzinfo or ZoneInfo(zone))
    return (with_zone - _EPOCH) // timedelta(microseconds=1)


def from_microseconds(microseconds: int, zone: str = "UTC") -> datetime:
    """Return the instant so many microseconds after 1970 began, as the zone's clocks show it."""
    return (_EPOCH + timedelta(microseconds=microseconds)).astimezone(ZoneInfo(zone))


def instant(text: str, zone: str, end_of_day: bool = False) -> datetime:
    """Return a config's date or time in UTC. A bare date stands for its first or last instant."""
    if "T" in text:
        value = datetime.fromisoformat(text)
    else:
        value = datetime.combine(date.fromisoformat(text), time.max if end_of_day else time.min)
    return value.replace(tzinfo=value.tzinfo or ZoneInfo(zone)).astimezone(UTC)


def shown_in_zone(instants: pl.Series, zone: str) -> pl.Series:
    """Return the same instants, to be shown in that zone if polars knows it."""
    try:
        return instants.dt.convert_time_zone(zone)
    except pl.exceptions.ComputeError:
        return instants


class _ClockChanges(NamedTuple):
    """A zone's history, in microseconds."""

    #: The instants at which the clocks change.
    instants: np.ndarray
    #: The offsets from UTC before, between and after those.
    offsets: np.ndarray


@functools.cache
def _clock_changes(zone: str) -> _ClockChanges:
    """zoneinfo does not list a zone's changes, so they are found by steps and then by bisection."""
    rules = ZoneInfo(zone)

    def offset_at(second: int) -> int:
        offset = datetime.fromtimestamp(second, rules).utcoffset() or timedelta()
        return int(offset.total_seconds())

    def first_second_with(offset: int, seconds: range) -> int:
        return seconds[bisect.bisect_left(seconds, True, key=lambda at: offset_at(at) == offset)]

    changes, offsets = [], [offset_at(_FIRST_SECOND)]
    for second in range(_FIRST_SECOND, _LAST_SECOND, _STEP_SECONDS):
        offset = offset_at(second)
        if offset != offsets[-1]:
            changes.append(first_second_with(offset, range(second - _STEP_SECONDS, second + 1)))
            offsets.append(offset)
    return _ClockChanges(10**6 * np.array(changes, np.int64), 10**6 * np.array(offsets, np.int64))


def _shifted(times: pl.Expr, boundaries: np.ndarray, shifts: np.ndarray) -> pl.Expr:
    """Return times as microseconds, each plus the shift of its interval between the boundaries."""

    def shift(values: pl.Series) -> pl.Series:
        intervals = np.searchsorted(boundaries, values.fill_null(0).to_numpy(), "right")
        return values + shifts[intervals]

    microseconds = times.dt.epoch("us")
    if len(boundaries) == 0:
        return microseconds + int(shifts[0])
    return microseconds.map_batches(shift, pl.Int64, is_elementwise=True)
