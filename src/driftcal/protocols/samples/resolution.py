"""How fine a log's times are, which bounds how often lists can be refreshed in a replay."""

import polars as pl

from driftcal.config.windows import Size
from driftcal.datasets.storage import collect
from driftcal.errors import DriftcalError

#: Only so many of the newest distinct times are looked at.
_NEWEST_TIMES = 100_000


def smallest_step(rows: pl.LazyFrame) -> float | None:
    """Return the fewest seconds between two different times, or None if all are the same."""
    times = rows.select(pl.col("time").to_physical()).unique().top_k(_NEWEST_TIMES, by="time")
    step = collect(times).select(pl.col("time").sort().diff().min()).item()
    return None if step is None else step / 1e6


def require_fine_times(rows: pl.LazyFrame, intervals: dict[str, str]) -> None:
    """Refuse an interval that is finer than the times. Each comes with its config key."""
    step = smallest_step(rows)
    for interval, key in intervals.items():
        if step is not None and Size.of(interval).seconds < step:
            raise DriftcalError(
                f"{key}: {interval} is finer than the log's times, which lie at least "
                f"{_in_words(step)} apart. Give a longer interval, or a log with finer times"
            )


def _in_words(seconds: float) -> str:
    """Return a time of a second or more in the largest unit that it has a whole number of."""
    units = [Size(1, unit) for unit in ("d", "h", "m", "s")]
    unit = next(unit for unit in units if int(seconds) % unit.seconds == 0)
    return unit.phrase(int(seconds) // unit.seconds)
