"""Numbering the windows of a log. Window 1 is the newest."""

from datetime import datetime
from typing import Any, NamedTuple, cast
from zoneinfo import ZoneInfo

import polars as pl

from driftcal.config.windows import Cutting, Size
from driftcal.datasets.log import Log
from driftcal.datasets.parquet import collect
from driftcal.datasets.zones import TIME, wall_clock
from driftcal.errors import DriftcalError

_MONTHS = {"mo": 1, "y": 12}
# A size that divides the next larger unit is aligned to it, as half-years are to January.
_PER_LARGER_UNIT = {"s": 60, "m": 60, "h": 24, "mo": 12}
_STRAY_SHARE = 0.01
# A window with less than this share of the usual rows is nearly empty.
_NEARLY_EMPTY = 0.05


def number(rows: pl.LazyFrame, cutting: Cutting, end: datetime, zone: str) -> pl.LazyFrame:
    """Add `window` to rows that lie at or before `end`."""
    last = pl.lit(end, TIME)
    if cutting.anchor == "user":
        ends = collect(rows.group_by("user").agg(last=pl.col("time").max()))
        rows, last = rows.join(ends.lazy(), on="user", maintain_order="left"), pl.col("last")
    count = _calendar if cutting.anchor == "calendar" else _elapsed
    window = count(pl.col("time"), last, cutting.duration, zone).clip(0, 2**31 - 2) + 1
    return rows.with_columns(window=window.cast(pl.Int32)).drop("last", strict=False)


def _month(wall: pl.Expr) -> pl.Expr:
    return wall.dt.year().cast(pl.Int64) * 12 + wall.dt.month() - 1


def is_aligned(size: Size) -> bool:
    return _PER_LARGER_UNIT.get(size.unit, 1) % size.number == 0


def _calendar(time: pl.Expr, last: pl.Expr, size: Size, zone: str) -> pl.Expr:
    def unit(value: pl.Expr) -> pl.Expr:
        wall = wall_clock(value, zone)
        if size.unit in _MONTHS:
            return _month(wall) // _MONTHS[size.unit]
        # Weeks start on Monday, three days before 1 January 1970.
        seconds = wall.dt.epoch("us") // 1_000_000 + (3 * 86_400 if size.unit == "w" else 0)
        return seconds // (size.seconds // size.number)

    if is_aligned(size):
        return unit(last) // size.number - unit(time) // size.number
    return (unit(last) - unit(time)) // size.number


def _elapsed(time: pl.Expr, last: pl.Expr, size: Size, zone: str) -> pl.Expr:
    if size.unit not in ("s", "m", "h"):
        time, last = wall_clock(time, zone), wall_clock(last, zone)
    if size.unit not in _MONTHS:
        return (last.dt.epoch("us") - time.dt.epoch("us")) // (size.seconds * 1_000_000)
    months = size.number * _MONTHS[size.unit]
    whole = (_month(last) - _month(time)) // months
    boundary = last.dt.offset_by(pl.format("{}mo", -whole * months))
    return whole - (time > boundary).cast(pl.Int64)


def _histogram(rows: pl.LazyFrame, size: Size) -> pl.DataFrame:
    slot = (pl.col("time").dt.epoch("us") // (size.seconds * 1_000_000)).alias("slot")
    ends = {"first": pl.col("time").min(), "last": pl.col("time").max()}
    return collect(rows.group_by(slot).agg(rows=pl.len(), **ends)).sort("slot")


def body(rows: pl.LazyFrame, size: Size) -> tuple[datetime, datetime]:
    """The first and last time of the log without its strays.

    Strays are the outermost 1% of rows or fewer, beyond an empty stretch of over three windows and
    over half the span of the rest. Beyond a stretch of 20 years, any minority is stray.
    """
    slots = _histogram(rows, size).with_columns(
        before=pl.col("rows").cum_sum() / pl.col("rows").sum(),
        gap=(pl.col("first").shift(-1) - pl.col("last")).dt.total_seconds(),
    )
    core = slots.filter(
        pl.col("before") > _STRAY_SHARE, pl.col("before").shift(fill_value=0) < 1 - _STRAY_SHARE
    )
    span = (core["last"][-1] - core["first"][0]).total_seconds()
    outside = pl.min_horizontal(pl.col("before"), 1 - pl.col("before"))
    wide = pl.col("gap") > max(3 * size.seconds, span / 2)
    is_break = (wide & (outside <= _STRAY_SHARE + 1e-9)) | (
        (pl.col("gap") > max(3 * size.seconds, 20 * Size(1, "y").seconds)) & (outside < 0.5)
    )
    breaks = slots.with_row_index().filter(is_break)
    early, late = breaks.filter(pl.col("before") < 0.5), breaks.filter(pl.col("before") > 0.5)
    first = early["index"][-1] + 1 if len(early) else 0
    return slots["first"][first], slots["last"][late["index"][0] if len(late) else -1]


def refuse_stray_end(rows: pl.LazyFrame, last: datetime, log: Log) -> None:
    stray = collect(rows.filter(pl.col("time") > last).sort("time", "part", "line").tail(1))
    if len(stray):
        row, end = stray.row(0, named=True), day(last, log.zone)
        if day(row["time"], log.zone) == end:  # A date alone would keep the stray row.
            end = last.astimezone(ZoneInfo(log.zone)).isoformat()
        raise DriftcalError(
            f"{log.summary['parts'][row['part']]}, line {row['line']}: the time "
            f"{day(row['time'], log.zone)} lies far beyond the rest of the log. Correct it, or set "
            f"windows.end: {end}"
        )


def day(time: datetime, zone: str) -> str:
    return time.astimezone(ZoneInfo(zone)).date().isoformat()


def spelled(end: datetime, size: Size, zone: str) -> str:
    """The end of a window as a config takes it."""
    is_fine = size.unit in ("s", "m", "h")
    return end.astimezone(ZoneInfo(zone)).isoformat() if is_fine else day(end, zone)


def before(rows: pl.DataFrame, cutting: Cutting, clock: dict[str, Any]) -> pl.DataFrame:
    """The rows whose time lies before a period, which is given by its sample's `clock`."""
    numbered = number(rows.lazy(), cutting, datetime.fromisoformat(clock["end"]), clock["zone"])
    return collect(numbered.filter(pl.col("window") > clock["window"]))


class LateRows(NamedTuple):
    problem: str
    #: The end of the last window that is usually full, as a config takes it.
    end: str


def late_rows(rows: pl.LazyFrame, size: Size, zone: str) -> LateRows | None:
    """For numbered rows whose newest window is nearly empty."""
    counts = collect(rows.group_by("window").agg(rows=pl.len(), last=pl.col("time").max())).sort(
        "window"
    )
    # Late rows may fill several windows thinly, so the newest 1% says nothing of the usual.
    full = counts.filter(pl.col("rows").cum_sum() > _STRAY_SHARE * pl.col("rows").sum())
    usual = cast(float, full["rows"][:8].median())
    if counts["rows"][0] >= _NEARLY_EMPTY * usual:
        return None
    end = spelled(counts.filter(pl.col("rows") >= usual / 2)["last"][0], size, zone)
    problem = (
        f"late rows stretch the log to {day(counts['last'][0], zone)}, and its last "
        f"{size.phrase(1)} holds {counts['rows'][0]:,} of the usual {usual:,.0f} rows"
    )
    return LateRows(problem, end)
