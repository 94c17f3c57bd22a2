"""The choice of windows for a log: as fine as they can be while enough users can be evaluated."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from driftcal.config.windows import LAST_WHOLE, Size
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect
from driftcal.protocols.samples import last_whole, outliers, windows
from driftcal.protocols.samples.cutting import is_target

#: The window sizes that are tried, finest first, and the windows in a test period.
SIZES = ("1h", "6h", "1d", "1w", "1mo", "3mo", "6mo", "1y")
_HORIZONS = (1, 2)
#: A log must span so many test periods. A size that gives over `_MOST_WINDOWS` is a last resort.
FEWEST_WINDOWS = 4
_MOST_WINDOWS = 200
#: So many users to evaluate in each period are ample. Parts of a day need more, since they differ
#: by the hour and few users retrain that often.
_AMPLE_USERS, _AMPLE_USERS_WITHIN_A_DAY = 250, 1000
#: In a small log fewer are ample: this share of all its users, or of those that the best size has.
_AMPLE_SHARE_OF_ALL, _AMPLE_SHARE_OF_BEST = 0.5, 0.7
#: With this many users in each period, one fold has small enough intervals, and takes long enough.
_USERS_FOR_ONE_FOLD = 100_000
_MOST_LENGTHS, _MOST_FOLDS = 6, 3


@dataclass
class ForwardWindows:
    """One way to cut the log for a forward study."""

    size: Size
    #: The number of windows in the test period, and in the whole log.
    horizon: int
    span: int
    #: The time of the test period's last row.
    last_time: datetime
    #: The number of users who could be evaluated in each period.
    test_users: int
    validation_users: int

    @property
    def fewest_users(self) -> int:
        return min(self.test_users, self.validation_users)

    @property
    def has_many_users(self) -> bool:
        return self.fewest_users >= _USERS_FOR_ONE_FOLD

    @property
    def folds(self) -> int:
        """As many as leave each validation period two periods before it, to train and learn on."""
        if self.has_many_users:
            return 1
        return max(1, min(_MOST_FOLDS, self.span // self.horizon - 3))

    @property
    def ages(self) -> list[int]:
        """The ages of lists for `retraining`. Each leaves two periods to train and learn on."""
        ages = [periods * self.horizon for periods in (1, 2, 4)]
        return [age for age in ages if age + 3 * self.horizon <= self.span] or [1]

    @property
    def lengths(self) -> list[int]:
        """The lengths of history to try, all shorter than the log before the validation period."""
        return _geometric_lengths(max(1, self.span - 2 * self.horizon - 1))

    @property
    def half_lives(self) -> list[int]:
        """The first and the third of the lengths."""
        return self.lengths[:3:2]


def forward_windows(
    log: Log, target: list[str] | None, allows_repeats: bool, min_users: int, period: Size | None
) -> ForwardWindows | None:
    """Return the finest windows that leave ample users, or else those that leave most.

    With a `period`, the test period is one window of that size. None means the log is too short.
    """
    to_predict = _rows_to_predict(log, target, allows_repeats)
    if period:
        choices = _choices_of_size(log, to_predict, period)
        return choices[0] if choices else None

    choices = []
    for size in SIZES:
        choices += _choices_of_size(log, to_predict, Size.of(size))
    choices = [choice for choice in choices if choice.span <= _MOST_WINDOWS] or choices
    if not choices:
        return None
    best = max(choices, key=lambda choice: choice.fewest_users)
    ample_for_this_log = min(
        _AMPLE_SHARE_OF_ALL * len(log.ids.users), _AMPLE_SHARE_OF_BEST * best.fewest_users
    )
    for choice in choices:
        ample = _AMPLE_USERS_WITHIN_A_DAY if choice.size.unit == "h" else _AMPLE_USERS
        if choice.fewest_users >= max(min_users, min(ample, ample_for_this_log)):
            return choice
    return best


def _rows_to_predict(log: Log, target: list[str] | None, allows_repeats: bool) -> pl.DataFrame:
    """Return the user and time of each row that would be relevant under `test_rows: all`.

    `known_since` is the time of that user's first row of any kind.
    """
    rows = log.events.filter(is_target(target, log))
    if not allows_repeats:
        rows = rows.group_by("user", "item").agg(pl.col("time").min())
    first_rows = log.events.group_by("user").agg(known_since=pl.col("time").min())
    return collect(rows.select("user", "time").join(first_rows, on="user"))


def _choices_of_size(log: Log, to_predict: pl.DataFrame, size: Size) -> list[ForwardWindows]:
    """Return a choice for each horizon that the log is long enough for."""
    last_time, span = last_whole.usable_extent(log.events, size, log.zone)

    # Two numberings give the window of each row, and that of its user's first row.
    rows = windows.up_to(to_predict.lazy(), size, last_time, log.zone)
    rows = rows.select("user", row_window="window", time="known_since")
    rows = windows.up_to(rows, size, last_time, log.zone).rename({"window": "known_window"})
    recent_rows = collect(rows.filter(pl.col("row_window") <= 2 * max(_HORIZONS)))

    def users_to_evaluate(newest_window: int, oldest_window: int) -> int:
        is_in_period = pl.col("row_window").is_between(newest_window, oldest_window)
        was_known_before = pl.col("known_window") > oldest_window
        return recent_rows.filter(is_in_period, was_known_before)["user"].n_unique()

    return [
        ForwardWindows(
            size=size,
            horizon=horizon,
            span=span,
            last_time=last_time,
            test_users=users_to_evaluate(1, horizon),
            validation_users=users_to_evaluate(horizon + 1, 2 * horizon),
        )
        for horizon in _HORIZONS
        if span >= FEWEST_WINDOWS * horizon
    ]


def days_of_test_period(log: Log, chosen: ForwardWindows) -> tuple[str, str]:
    """Return the days of the first and the last row of the test period."""
    rows = windows.up_to(log.events.select("time"), chosen.size, chosen.last_time, log.zone)
    test_rows = rows.filter(pl.col("window") <= chosen.horizon)
    first_time = collect(test_rows.select(pl.col("time").min())).item()
    return windows.day(first_time, log.zone), windows.day(chosen.last_time, log.zone)


def user_anchored_windows(log: Log) -> dict[str, object]:
    """Return windows that count back from each user's last row, and cover most users' histories."""
    first_time, last_time = outliers.usual_span(log.events, Size(1, "d"))
    rows = log.events.filter(pl.col("time").is_between(first_time, last_time))
    duration = (pl.col("time").max() - pl.col("time").min()).dt.total_seconds()
    by_user = rows.group_by("user").agg(seconds=duration)
    long_history_seconds = collect(by_user.select(pl.col("seconds").quantile(0.9))).item()

    size = Size(1, "d")
    if long_history_seconds < 4 * size.seconds:
        size = Size(1, "h")
    lengths = _geometric_lengths(max(1, int(long_history_seconds // size.seconds)))
    return {"size": str(size), "anchor": "user", "lengths": lengths, "end": LAST_WHOLE}


def _geometric_lengths(longest: int) -> list[int]:
    """Return a few lengths from 1 up, each about twice the last, or more if the log is long."""
    count = min(_MOST_LENGTHS, longest.bit_length())
    top = 2 ** (count - 1) if longest < 2**_MOST_LENGTHS else longest // 2
    return sorted({round(length) for length in np.geomspace(1, top, count)})
