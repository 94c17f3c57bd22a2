"""Between instants and a time zone's clocks, by Python's zoneinfo.

polars has a copy of the time-zone database built in, and it is not always of the same year.
"""

import bisect
import functools
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

TIME, WALL = pl.Datetime("us", "UTC"), pl.Datetime("us")
_FIRST, _LAST = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (1850, 2200))
#: No zone has changed its clocks twice within so many seconds.
_STEP = 3 * 86_400


@functools.cache
def _changes(zone: str) -> tuple[np.ndarray, np.ndarray]:
    """In microseconds: when the clocks change, and the offset before, between and after those."""
    rules = ZoneInfo(zone)

    def offset(second: int) -> int:
        return int(
            (datetime.fromtimestamp(second, rules).utcoffset() or timedelta()).total_seconds()
        )

    moments, offsets = [], [offset(_FIRST)]
    for second in range(_FIRST, _LAST, _STEP):
        if (now := offset(second)) != offsets[-1]:
            since = range(second - _STEP, second + 1)
            moments.append(since[bisect.bisect(since, False, key=lambda one: offset(one) == now)])
            offsets.append(now)
    return 10**6 * np.array(moments, np.int64), 10**6 * np.array(offsets, np.int64)


def _moved(time: pl.Expr, limits: np.ndarray, by: np.ndarray) -> pl.Expr:
    def move(values: pl.Series) -> pl.Series:
        return values + by[np.searchsorted(limits, values.fill_null(0).to_numpy(), "right")]

    count = time.dt.epoch("us")
    return (
        count.map_batches(move, pl.Int64, is_elementwise=True)
        if len(limits)
        else count + int(by[0])
    )


def wall_clock(time: pl.Expr, zone: str) -> pl.Expr:
    if zone == "UTC":
        return time.dt.replace_time_zone(None)
    return _moved(time, *_changes(zone)).cast(WALL)


def localized(naive: pl.Expr, zone: str) -> pl.Expr:
    """Wall-clock times as instants. A repeated hour is its first, and a skipped one moves on."""
    if zone == "UTC":
        return naive.dt.replace_time_zone("UTC")
    moments, offsets = _changes(zone)
    return _moved(naive, moments + np.maximum(offsets[:-1], offsets[1:]), -offsets).cast(TIME)


def labelled(time: pl.Series, zone: str) -> pl.Series:
    """The same instants, to be shown in that zone if polars knows it."""
    try:
        return time.dt.convert_time_zone(zone)
    except pl.exceptions.ComputeError:
        return time
