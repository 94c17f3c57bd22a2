"""Where `windows.end: last_whole` ends a log: with its newest window that is whole."""

from datetime import datetime

import numpy as np
import polars as pl

from driftcal.config.windows import Cutting, Size
from driftcal.datasets.storage import collect, row_count
from driftcal.datasets.zones import wall_clock
from driftcal.protocols.samples import outliers, windows

#: To tell whether the newest window is complete, it is compared with so many before it.
_COMPARED_WINDOWS = 8
#: It is partial if its rows stop sooner than usual by this factor, and this share of a window.
_GAP_FACTOR, _GAP_SHARE = 1.2, 0.05


def end_of(rows: pl.LazyFrame, cutting: Cutting, zone: str) -> str | None:
    """Return the date or time that `last_whole` stands for, or None if it leaves out no row."""
    if row_count(rows) == 0:
        return None
    size = cutting.duration
    if cutting.anchor == "user":  # Each user's windows end at that user's last row, and are whole.
        _, last_time = outliers.usual_span(rows, size)
    else:
        last_time, _ = usable_extent(rows, size, zone)
    return windows.spelled(last_time, size, zone) if has_rows_after(rows, last_time) else None


def has_rows_after(rows: pl.LazyFrame, time: datetime) -> bool:
    return row_count(rows.filter(pl.col("time") > time)) > 0


def usable_extent(rows: pl.LazyFrame, size: Size, zone: str) -> tuple[datetime, int]:
    """Return the log's last time and number of windows, without strays or an incomplete window."""
    times = rows.select("time")
    first_time, last_time = outliers.usual_span(times, size)
    numbered = windows.up_to(times.filter(pl.col("time") >= first_time), size, last_time, zone)
    by_window = numbered.group_by("window").agg(rows=pl.len(), last_time=pl.col("time").max())
    newest_first = collect(by_window).sort("window")
    if _newest_is_incomplete(newest_first, size, zone):
        newest_first = newest_first[1:]
        last_time = newest_first["last_time"][0]
    return last_time, newest_first["window"][-1] - newest_first["window"][0] + 1


def _newest_is_incomplete(newest_first: pl.DataFrame, size: Size, zone: str) -> bool:
    """Return whether the newest window is thin, or by the calendar stops sooner than the others.

    A shop's weeks may all end on Friday, so the time after its last row is compared with theirs.
    """
    if len(newest_first) < 2:
        return False
    compared = newest_first.head(1 + _COMPARED_WINDOWS)
    newest_rows, *older_rows = compared["rows"]
    is_thin = newest_rows < np.median(older_rows) / 2

    last_times = compared.select(wall_clock(pl.col("last_time"), zone)).to_series()
    step = str(size) if windows.is_aligned(size) else f"1{size.unit}"
    calendar_ends = last_times.dt.truncate(step).dt.offset_by(step)
    newest_gap, *older_gaps = (calendar_ends - last_times).dt.total_seconds()
    usual_gap = np.quantile(older_gaps, 0.75)
    is_partial = newest_gap > _GAP_FACTOR * usual_gap + _GAP_SHARE * size.seconds
    return bool(is_thin or is_partial)
