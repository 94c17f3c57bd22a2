"""Rows whose times lie outside the rest of the log, and which would make its windows wrong."""

from datetime import datetime
from typing import NamedTuple, cast
from zoneinfo import ZoneInfo

import polars as pl

from driftcal.config.windows import Size
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect
from driftcal.errors import DriftcalError
from driftcal.protocols.samples.windows import day, spelled
from driftcal.readers.part import place

#: At either end of the log, up to this share of the rows may be outliers.
_OUTLIER_SHARE = 0.01
#: A window with less than this share of the usual rows is nearly empty.
_NEARLY_EMPTY = 0.05
#: The usual size of a window is the median of so many of the newest.
_USUAL_WINDOWS = 8


def usual_span(rows: pl.LazyFrame, size: Size) -> tuple[datetime, datetime]:
    """Return the first and last time of the log without its outliers.

    Outliers are the outermost 1% of rows or fewer, beyond an empty stretch of over three windows
    and over half the span of the rest. Beyond a stretch of 20 years, any minority is an outlier.
    """
    bins = _histogram(rows, size)
    share_so_far, gap = pl.col("share_so_far"), pl.col("seconds_to_next")
    core = bins.filter(
        share_so_far > _OUTLIER_SHARE, share_so_far.shift(fill_value=0) < 1 - _OUTLIER_SHARE
    )
    core_seconds = (core["last"][-1] - core["first"][0]).total_seconds()

    smaller_side = pl.min_horizontal(share_so_far, 1 - share_so_far)
    is_wide = gap > max(3 * size.seconds, core_seconds / 2)
    is_decades = gap > max(3 * size.seconds, 20 * Size(1, "y").seconds)
    parts_a_few = is_wide & (smaller_side <= _OUTLIER_SHARE + 1e-9)
    parts_a_minority = is_decades & (smaller_side < 0.5)
    before_gaps = bins.with_row_index().filter(parts_a_few | parts_a_minority)

    early = before_gaps.filter(share_so_far < 0.5)["index"]
    late = before_gaps.filter(share_so_far > 0.5)["index"]
    first_bin = early[-1] + 1 if len(early) else 0
    last_bin = late[0] if len(late) else -1
    return bins["first"][first_bin], bins["last"][last_bin]


def _histogram(rows: pl.LazyFrame, size: Size) -> pl.DataFrame:
    """Return a row for each stretch of one window's length that holds any rows, oldest first."""
    time = pl.col("time")
    number = (time.dt.epoch("us") // (size.seconds * 1_000_000)).alias("bin")
    bins = collect(rows.group_by(number).agg(rows=pl.len(), first=time.min(), last=time.max()))
    return bins.sort("bin").with_columns(
        share_so_far=pl.col("rows").cum_sum() / pl.col("rows").sum(),
        seconds_to_next=(pl.col("first").shift(-1) - pl.col("last")).dt.total_seconds(),
    )


def refuse_outlying_end(rows: pl.LazyFrame, last: datetime, log: Log) -> None:
    """Raise an error, which names the file and line, if a row lies after `last`."""
    outlier = collect(rows.filter(pl.col("time") > last).sort("time", "part", "line").tail(1))
    if outlier.is_empty():
        return
    row, end = outlier.row(0, named=True), day(last, log.zone)
    if day(row["time"], log.zone) == end:  # A date alone would keep the outlier.
        end = last.astimezone(ZoneInfo(log.zone)).isoformat()
    raise DriftcalError(
        f"{place(log.summary['parts'][row['part']], row['line'])}: the time "
        f"{day(row['time'], log.zone)} lies far beyond the rest of the log. Correct it, or set "
        f"windows.end: {end}"
    )


class LateRows(NamedTuple):
    """A few rows that stretch the log into a window that is otherwise empty."""

    #: What is wrong, as part of a sentence.
    problem: str
    #: The end of the last window that is about as full as usual, as a config takes it.
    end: str


def late_rows(rows: pl.LazyFrame, size: Size, zone: str) -> LateRows | None:
    """Return None unless the newest window of these numbered rows is nearly empty."""
    by_window = rows.group_by("window").agg(rows=pl.len(), last=pl.col("time").max())
    counts = collect(by_window).sort("window")
    # Late rows may fill several windows thinly, so the newest 1% says nothing of the usual.
    full = counts.filter(pl.col("rows").cum_sum() > _OUTLIER_SHARE * pl.col("rows").sum())
    usual = cast(float, full["rows"].head(_USUAL_WINDOWS).median())
    newest = counts.row(0, named=True)
    if newest["rows"] >= _NEARLY_EMPTY * usual:
        return None
    last_full = counts.filter(pl.col("rows") >= usual / 2).row(0, named=True)
    problem = (
        f"late rows stretch the log to {day(newest['last'], zone)}, and its last "
        f"{size.phrase(1)} holds {newest['rows']:,} of the usual {usual:,.0f} rows"
    )
    return LateRows(problem, end=spelled(last_full["last"], size, zone))
