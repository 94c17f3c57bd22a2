"""Window settings that fit a log."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from driftcal.config.windows import Cutting, Size
from driftcal.data import windows
from driftcal.data.log import Log
from driftcal.data.parquet import collect

_SIZES = ("1h", "6h", "1d", "1w", "1mo", "3mo", "6mo", "1y")
_FEWEST_WINDOWS, _MOST_WINDOWS = 4, 200
# A test period should hold this many users, or this share of all, before finer windows are chosen.
_AMPLE_USERS, _AMPLE_SHARE = 1000, 0.5
_MOST_LENGTHS, _MOST_FOLDS = 6, 3


@dataclass
class Fit:
    size: Size
    horizon: int
    span: int
    #: Set where the log ends inside a window, or in stray dates.
    end: str | None
    #: The users who could be evaluated in the test and in the validation period.
    users: tuple[int, int]

    @property
    def folds(self) -> int:
        """As many as leave each validation period two periods before it, to train and learn on."""
        return max(1, min(_MOST_FOLDS, self.span // self.horizon - 3))

    @property
    def lengths(self) -> list[int]:
        return ladder(max(1, self.span - 2 * self.horizon - 1))


def ladder(longest: int) -> list[int]:
    """A few lengths from 1 up, each about twice the last, or more if the log is long."""
    count = min(_MOST_LENGTHS, longest.bit_length())
    top = 2 ** (count - 1) if longest < 2**_MOST_LENGTHS else longest // 2
    return sorted({round(length) for length in np.geomspace(1, top, count)})


def first_times(log: Log) -> pl.DataFrame:
    """When each pair first occurs, and from when on both its user and its item are known."""
    pairs = collect(log.events.group_by("user", "item").agg(pl.col("time").min()))
    known = pl.max_horizontal(pl.col("time").min().over(who) for who in ("user", "item"))
    return pairs.select("user", "time", known=known)


def forward_fit(log: Log, firsts: pl.DataFrame, floor: int) -> Fit | None:
    """The finest windows that leave ample users, or else those that leave most."""
    ample = max(floor, min(_AMPLE_USERS, _AMPLE_SHARE * len(log.ids.users)))
    fits = [fit for size in _SIZES for fit in _fits(log, firsts, Size.of(size))]
    fits = [fit for fit in fits if fit.span <= _MOST_WINDOWS] or fits
    wanted = max(floor, min(ample, 0.7 * max((min(fit.users) for fit in fits), default=0)))
    enough = [fit for fit in fits if min(fit.users) >= wanted]
    return enough[0] if enough else max(fits, key=lambda fit: min(fit.users), default=None)


def _fits(log: Log, firsts: pl.DataFrame, size: Size) -> list[Fit]:
    cutting, times = Cutting(size=str(size)), log.events.select("time")
    start, end = windows.body(times, size)

    def numbered(rows: pl.LazyFrame) -> pl.LazyFrame:
        return windows.number(rows.filter(pl.col("time") <= end), cutting, end, log.zone)

    ends = numbered(times.filter(pl.col("time") >= start)).group_by("window")
    counts = collect(ends.agg(rows=pl.len(), last=pl.col("time").max())).sort("window")
    if len(counts) > 1 and counts["rows"][0] < np.median(counts["rows"][1:9]) / 2:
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
            windows.spelled(end, size, log.zone) if is_cut else None,
            (users(horizon, horizon), users(2 * horizon, horizon)),
        )
        for horizon in (1, 2)
        if span >= _FEWEST_WINDOWS * horizon
    ]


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
