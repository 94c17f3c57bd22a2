"""Window settings that fit a log."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from driftcal.config.windows import Cutting, Size
from driftcal.datasets.log import Log
from driftcal.datasets.parquet import collect
from driftcal.datasets.zones import wall_clock
from driftcal.protocols.samples import windows

SIZES = ("1h", "6h", "1d", "1w", "1mo", "3mo", "6mo", "1y")
FEWEST_WINDOWS, _MOST_WINDOWS = 4, 200
# A test period should hold this many users, or this share of all, before finer windows are chosen.
# Parts of a day need more, since they differ by the hour and few users retrain that often.
_AMPLE_USERS, _AMPLE_WITHIN_A_DAY, _AMPLE_SHARE = 250, 1000, 0.5
_MOST_LENGTHS, _MOST_FOLDS = 6, 3
# With this many users in each period, one fold has small enough intervals, and takes long enough.
_USERS_FOR_ONE_FOLD = 100_000


@dataclass
class Fit:
    size: Size
    horizon: int
    span: int
    #: The time of the test period's last row.
    last: datetime
    #: Set where the log ends in a window that is thin or partial, or in stray dates.
    end: str | None
    #: The users who could be evaluated in the test and in the validation period.
    users: tuple[int, int]

    @property
    def is_large(self) -> bool:
        return min(self.users) >= _USERS_FOR_ONE_FOLD

    @property
    def folds(self) -> int:
        """As many as leave each validation period two periods before it, to train and learn on."""
        if self.is_large:
            return 1
        return max(1, min(_MOST_FOLDS, self.span // self.horizon - 3))

    @property
    def ages(self) -> list[int]:
        """Each leaves two periods to train and learn on."""
        ages = [self.horizon * n for n in (1, 2, 4)]
        return [age for age in ages if age + 3 * self.horizon <= self.span] or [1]

    @property
    def lengths(self) -> list[int]:
        return ladder(max(1, self.span - 2 * self.horizon - 1))


def ladder(longest: int) -> list[int]:
    """A few lengths from 1 up, each about twice the last, or more if the log is long."""
    count = min(_MOST_LENGTHS, longest.bit_length())
    top = 2 ** (count - 1) if longest < 2**_MOST_LENGTHS else longest // 2
    return sorted({round(length) for length in np.geomspace(1, top, count)})


def first_times(log: Log, allows_repeats: bool) -> pl.DataFrame:
    """When each row that could be a hit occurs, and from when on its user and item are known."""
    rows = log.events.select("user", "item", "time")
    hits = collect(
        rows if allows_repeats else rows.group_by("user", "item").agg(pl.col("time").min())
    )
    known = pl.max_horizontal(pl.col("time").min().over(who) for who in ("user", "item"))
    return hits.select("user", "time", known=known)


def forward_fit(
    log: Log, firsts: pl.DataFrame, floor: int, period: Size | None = None
) -> Fit | None:
    """The finest period that leaves ample users, or else the one that leaves most."""
    if period:
        return next(iter(_fits(log, firsts, period)), None)
    fits = [fit for size in SIZES for fit in _fits(log, firsts, Size.of(size))]
    fits = [fit for fit in fits if fit.span <= _MOST_WINDOWS] or fits
    most = min(
        _AMPLE_SHARE * len(log.ids.users), 0.7 * max((min(fit.users) for fit in fits), default=0)
    )
    for fit in fits:
        ample = _AMPLE_WITHIN_A_DAY if fit.size.unit == "h" else _AMPLE_USERS
        if min(fit.users) >= max(floor, min(ample, most)):
            return fit
    return max(fits, key=lambda fit: min(fit.users), default=None)


def _ends_early(counts: pl.DataFrame, size: Size, zone: str) -> bool:
    """Whether the newest window is thin, or by the calendar stops sooner than the others do.

    A shop's weeks may all end on Friday, so the time after its last row is compared with theirs.
    """
    if len(counts) < 2:
        return False
    last = counts[:9].select(wall_clock(pl.col("last"), zone)).to_series()
    step = str(size) if windows.is_aligned(size) else f"1{size.unit}"
    left = (last.dt.truncate(step).dt.offset_by(step) - last).dt.total_seconds().to_numpy()
    is_thin = counts["rows"][0] < np.median(counts["rows"][1:9]) / 2
    return bool(is_thin or left[0] > 1.2 * np.quantile(left[1:], 0.75) + 0.05 * size.seconds)


def _fits(log: Log, firsts: pl.DataFrame, size: Size) -> list[Fit]:
    cutting, times = Cutting(size=str(size)), log.events.select("time")
    start, end = windows.body(times, size)

    def numbered(rows: pl.LazyFrame) -> pl.LazyFrame:
        return windows.number(rows.filter(pl.col("time") <= end), cutting, end, log.zone)

    ends = numbered(times.filter(pl.col("time") >= start)).group_by("window")
    counts = collect(ends.agg(rows=pl.len(), last=pl.col("time").max())).sort("window")
    if _ends_early(counts, size, log.zone):
        end, counts = counts["last"][1], counts[1:]
    span = counts["window"][-1] - counts["window"][0] + 1
    is_cut = end < collect(times.max()).item()
    pairs = numbered(firsts.lazy()).select("user", new="window", time="known")
    rows = collect(numbered(pairs).filter(pl.col("new") <= 4))

    def users(last: int, horizon: int) -> int:
        in_period = pl.col("new").is_between(last - horizon + 1, last)
        return rows.filter(in_period, pl.col("window") > last)["user"].n_unique()

    return [
        Fit(
            size,
            horizon,
            span,
            end,
            windows.spelled(end, size, log.zone) if is_cut else None,
            (users(horizon, horizon), users(2 * horizon, horizon)),
        )
        for horizon in (1, 2)
        if span >= FEWEST_WINDOWS * horizon
    ]


def tested_days(log: Log, fit: Fit) -> tuple[str, str]:
    """The days of the first and the last row of the test period."""
    times = log.events.select("time").filter(pl.col("time") <= fit.last)
    rows = windows.number(times, Cutting(size=str(fit.size)), fit.last, log.zone)
    first = collect(rows.filter(pl.col("window") <= fit.horizon).select(pl.col("time").min()))
    return windows.day(first.item(), log.zone), windows.day(fit.last, log.zone)


def user_windows(log: Log) -> dict[str, object]:
    """Windows counted back from each user's last event, reaching over most users' histories."""
    start, end = windows.body(log.events, Size(1, "d"))
    rows = log.events.filter(pl.col("time").is_between(start, end))
    lasted = (pl.col("time").max() - pl.col("time").min()).dt.total_seconds()
    seconds = collect(rows.group_by("user").agg(lasted).select(pl.col("time").quantile(0.9))).item()
    size = Size(1, "d" if seconds >= 4 * 86_400 else "h")
    is_cut = end < collect(log.events.select(pl.col("time").max())).item()
    pinned = {"end": windows.day(end, log.zone)} if is_cut else {}
    lengths = ladder(max(1, int(seconds // size.seconds)))
    return {"size": str(size), "anchor": "user", "lengths": lengths, **pinned}
