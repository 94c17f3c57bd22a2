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
from driftcal.protocols.samples.cutting import is_target
from driftcal.readers.data_warnings import add_warning
from driftcal.serving.archive import ArchivedLists, ArchiveMetadata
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


class Span(NamedTuple):
    """The times of a log's first and last row."""

    first: datetime
    last: datetime


class Score(NamedTuple):
    """A row of the scorecard."""

    lists: ArchivedLists
    ndcg: Estimate

    @property
    def is_clearly_short(self) -> bool:
        expected, ci_high = self.lists.metadata.expected, self.ndcg.ci_high
        return expected is not None and ci_high is not None and ci_high < expected


def scores(
    archive: list[ArchivedLists], log: Log, steps: list[Step], span: Span, earlier: Path
) -> list[Score]:
    """Return a score for each set whose period has passed, in the order of their last rows.

    `span` is that of the rows that the log now has. A set keeps its score from the `earlier`
    scorecard once its period is old, so the work does not grow from week to week. It also keeps it
    if the log has lost rows that the score rested on.
    """
    recorded = _recorded(earlier)
    rows = []
    for lists in sorted(archive, key=lambda lists: lists.metadata.last_row):
        start, end = _period(lists.metadata, log.zone)
        is_settled = span.last > end + _PERIODS_TO_SETTLE * (end - start)
        has_lost_rows = span.first > lists.metadata.first_row
        earlier_ndcg, ndcg = recorded.get(lists.path.name), None
        if earlier_ndcg is None or not (is_settled or has_lost_rows):
            ndcg = _measured(lists, log, steps, span, start, end)
        if ndcg is None:
            ndcg = earlier_ndcg
        if ndcg is not None:
            rows.append(Score(lists, ndcg))
    return rows


def _measured(
    lists: ArchivedLists, log: Log, steps: list[Step], span: Span, start: datetime, end: datetime
) -> Estimate | None:
    """Return the lists' NDCG after `start` and up to `end`, or None if the log lacks those rows."""
    lacks_target = not set(lists.metadata.target or []) <= set(log.event_names)
    if span.first > start or lacks_target:
        return None
    in_period = pl.col("time").is_between(start, end, closed="right")
    period = collect(log.events.filter(in_period, prepare.row_condition(steps, log.zone)))
    if not _has_passed(period["time"], start, end, span.last):
        return None
    if span.first > lists.metadata.first_row:
        add_warning(
            f"The log now starts on {span.first.date()}, later than it did for the lists of "
            f"{lists.metadata.last_row.date()}. So the scorecard knows less than they did of which "
            "users and items are new, and of what users have had."
        )
    return _ndcg(lists, period, log, steps)


def table(rows: list[Score]) -> pl.DataFrame:
    cells = [
        (lists.metadata.last_row.isoformat(), lists.metadata.expected, *ndcg, lists.path.name)
        for lists, ndcg in rows
    ]
    return pl.DataFrame(cells, COLUMNS, orient="row")


def is_short_twice_running(rows: list[Score]) -> bool:
    """Return whether the two newest sets of lists both fell clearly short.

    Of several sets that knew the same last row, only the one that was shipped last counts.
    """
    by_time = {score.lists.metadata.last_row: score for score in rows}
    last_two = list(by_time.values())[-2:]
    return len(last_two) == 2 and all(score.is_clearly_short for score in last_two)


def _recorded(scorecard: Path) -> dict[str, Estimate]:
    """Return the scores in a scorecard by their lists' file, or none if it cannot be read."""
    with suppress(OSError, pl.exceptions.PolarsError):
        rows = pl.read_csv(scorecard.read_bytes(), schema_overrides=COLUMNS)
        rows = rows.select("lists", "ndcg", "ci_low", "ci_high", "users")
        return {name: Estimate(*values) for name, *values in rows.iter_rows()}
    return {}


def _period(metadata: ArchiveMetadata, zone: str) -> tuple[datetime, datetime]:
    """Return the last instant before the period, and its own last instant, in UTC."""
    size, start = Size.of(metadata.window_size), metadata.last_row.astimezone(UTC)
    if size.has_clock_unit:
        return start, start + timedelta(seconds=metadata.horizon * size.seconds)
    wall_start = pl.select(wall_clock(pl.lit(start, TIME), zone)).to_series()
    wall_end = wall_start.dt.offset_by(f"{metadata.horizon * size.number}{size.unit}")
    # After the last day of one month, the period takes all of the next, however long that is.
    if size.unit in ("mo", "y") and wall_start.equals(wall_start.dt.month_end()):
        wall_end = wall_end.dt.month_end()
    return start, pl.select(localized(pl.lit(wall_end), zone)).item()


def _has_passed(times: pl.Series, start: datetime, end: datetime, log_end: datetime) -> bool:
    """Return whether the log covers the period, whose rows have these times.

    One Sunday's last order may be a little earlier than the last Sunday's was. So the log may stop
    short of the end, by no more than the longest pause between two of the period's rows.
    """
    longest_pause = cast(timedelta | None, times.sort().diff().max()) or timedelta()
    return end - log_end <= min(longest_pause, _MOST_MISSING * (end - start))


def _ndcg(lists: ArchivedLists, period: pl.DataFrame, log: Log, steps: list[Step]) -> Estimate:
    """Return the mean NDCG of the users who had something to find. One with no list scores 0."""
    relevant = _relevant(lists.metadata, period, log, steps)
    by_user = relevant.group_by("user").len().sort("user")
    shown = lists.read()
    shown = shown.select(
        "rank",
        user=ids.positions(shown["user"], log.ids.users),
        item=ids.positions(shown["item"], log.ids.items),
    )
    hits = shown.join(relevant, on=["user", "item"])
    is_hit = np.zeros((len(by_user), lists.metadata.top_k), bool)
    is_hit[np.searchsorted(by_user["user"], hits["user"]), hits["rank"].to_numpy() - 1] = True
    values = NDCG.of_hits(is_hit, by_user["len"].to_numpy(), lists.metadata.top_k)
    [estimate] = estimates_over_users([values])
    return estimate


def _relevant(
    metadata: ArchiveMetadata, period: pl.DataFrame, log: Log, steps: list[Step]
) -> pl.DataFrame:
    """Return the period's pairs that `protocol: forward` counts as hits.

    They are of the target, and no hidden repeats. Their user was known at the cut-off, after
    `prepare`, and so was their item, unless `test_rows` is all.
    """
    before = log.events.filter(pl.col("time") <= metadata.last_row.astimezone(UTC))
    past, _ = prepare.apply(before, steps, log)
    is_predicted = is_target(metadata.target, log)
    pairs = period.lazy().filter(is_predicted).select("user", "item").unique()
    pairs = pairs.join(past.select("user").unique(), on="user", how="semi")
    if metadata.test_rows == "known_items":
        pairs = pairs.join(past.select("item").unique(), on="item", how="semi")
    if metadata.repeats == "mask":
        pairs = pairs.join(past.filter(is_predicted), on=["user", "item"], how="anti")
    return collect(pairs).cast(pl.Int64)
