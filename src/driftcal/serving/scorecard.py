"""deploy/scorecard.csv: how each archived set of lists did in the period after it was shipped."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from driftcal.config.prepare import Step
from driftcal.config.windows import Size
from driftcal.datasets import ids, prepare
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect
from driftcal.datasets.zones import TIME, localized, wall_clock
from driftcal.metrics.accuracy import NDCG
from driftcal.serving.archive import ArchivedLists, Promise
from driftcal.stats.intervals import Estimate, estimates_over_users

COLUMNS: dict[str, Any] = {
    "shipped": pl.String,
    "expected": pl.Float64,
    "ndcg": pl.Float64,
    "ci_low": pl.Float64,
    "ci_high": pl.Float64,
    "users": pl.Int64,
    "lists": pl.String,
}
#: A log may stop short of a period's end by at most this share of the period, and still cover it.
_MOST_MISSING = 0.05
#: Until so many periods after a period's end, its rows may still be arriving or being corrected.
_PERIODS_TO_SETTLE = 2


class Score(NamedTuple):
    """A row of the scorecard."""

    lists: ArchivedLists
    ndcg: Estimate

    @property
    def is_clearly_short(self) -> bool:
        expected, ci_high = self.lists.promise.expected, self.ndcg.ci_high
        return expected is not None and ci_high is not None and ci_high < expected


def scores(
    archive: list[ArchivedLists], log: Log, steps: list[Step], log_end: datetime, earlier: Path
) -> list[Score]:
    """Return a score for each set whose period has passed, in the order of their last rows.

    Older periods keep their scores from the `earlier` scorecard. So the work does not grow from
    week to week, and an export that has lost its oldest rows changes none of them.
    """
    recorded = _recorded(earlier)
    rows = []
    for lists in sorted(archive, key=lambda lists: lists.promise.shipped):
        start, end = _period(lists.promise, log.zone)
        is_settled = log_end > end + _PERIODS_TO_SETTLE * (end - start)
        if is_settled and lists.path.name in recorded:
            rows.append(Score(lists, recorded[lists.path.name]))
            continue
        in_period = pl.col("time").is_between(start, end, closed="right")
        period = collect(log.events.filter(in_period, prepare.row_condition(steps, log.zone)))
        if _has_passed(period["time"], start, end, log_end):
            rows.append(Score(lists, _ndcg(lists, period, log, steps)))
    return rows


def table(rows: list[Score]) -> pl.DataFrame:
    cells = [
        (lists.promise.shipped.isoformat(), lists.promise.expected, *ndcg, lists.path.name)
        for lists, ndcg in rows
    ]
    return pl.DataFrame(cells, COLUMNS, orient="row")


def is_short_twice_running(rows: list[Score]) -> bool:
    """Of several sets that knew the same last row, only the one that was shipped last counts."""
    by_time = {score.lists.promise.shipped: score for score in rows}
    last_two = list(by_time.values())[-2:]
    return len(last_two) == 2 and all(score.is_clearly_short for score in last_two)


def _recorded(scorecard: Path) -> dict[str, Estimate]:
    """Return the scores in a scorecard by their lists' file, or none if it cannot be read."""
    with suppress(OSError, pl.exceptions.PolarsError):
        rows = pl.read_csv(scorecard.read_bytes(), schema_overrides=COLUMNS)
        rows = rows.select("lists", "ndcg", "ci_low", "ci_high", "users")
        return {name: Estimate(*values) for name, *values in rows.iter_rows()}
    return {}


def _period(promise: Promise, zone: str) -> tuple[datetime, datetime]:
    """Return the last instant before the period, and its own last instant, in UTC."""
    size, start = Size.of(promise.window_size), promise.shipped.astimezone(UTC)
    if size.has_clock_unit:
        return start, start + timedelta(seconds=promise.horizon * size.seconds)
    length = f"{promise.horizon * size.number}{size.unit}"
    end = localized(wall_clock(pl.lit(start, TIME), zone).dt.offset_by(length), zone)
    return start, pl.select(end).item()


def _has_passed(times: pl.Series, start: datetime, end: datetime, log_end: datetime) -> bool:
    """Return whether the log covers the period, whose rows have these times.

    One Sunday's last order may be a little earlier than the last Sunday's was. So the log may stop
    short of the end, by no more than the longest pause between two of the period's rows.
    """
    longest_pause = cast(timedelta | None, times.sort().diff().max()) or timedelta()
    return end - log_end <= min(longest_pause, _MOST_MISSING * (end - start))


def _ndcg(lists: ArchivedLists, period: pl.DataFrame, log: Log, steps: list[Step]) -> Estimate:
    """Return the mean NDCG of the users who had something to find. One with no list scores 0."""
    relevant = _relevant(lists.promise, period, log, steps)
    by_user = relevant.group_by("user").len().sort("user")
    shown = lists.read()
    shown = shown.select(
        "rank",
        user=ids.positions(shown["user"], log.ids.users),
        item=ids.positions(shown["item"], log.ids.items),
    )
    hits = shown.join(relevant, on=["user", "item"])
    is_hit = np.zeros((len(by_user), lists.promise.top_k), bool)
    is_hit[np.searchsorted(by_user["user"], hits["user"]), hits["rank"].to_numpy() - 1] = True
    values = NDCG.of_hits(is_hit, by_user["len"].to_numpy(), lists.promise.top_k)
    [estimate] = estimates_over_users([values])
    return estimate


def _relevant(promise: Promise, period: pl.DataFrame, log: Log, steps: list[Step]) -> pl.DataFrame:
    """Return the period's pairs that `protocol: forward` counts as hits.

    Their user and item were known at the cut-off, after `prepare`, and they are no hidden repeats.
    """
    before = log.events.filter(pl.col("time") <= promise.shipped.astimezone(UTC))
    past, _ = prepare.apply(before, steps, log)
    pairs = period.lazy().select("user", "item").unique()
    for column in ("user", "item"):
        pairs = pairs.join(past.select(column).unique(), on=column, how="semi")
    if promise.repeats == "mask":
        pairs = pairs.join(past, on=["user", "item"], how="anti")
    return collect(pairs).cast(pl.Int64)
