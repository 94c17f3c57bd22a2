"""Cutting samples from a timeline."""

import numpy as np
import polars as pl

from driftcal.config.events import event_codes
from driftcal.config.prepare import Step
from driftcal.config.windows import Cutting
from driftcal.datasets import prepare
from driftcal.datasets.log import Ids, Log
from driftcal.datasets.storage import collect
from driftcal.datasets.zones import wall_clock
from driftcal.protocols.samples import time_spans, windows
from driftcal.protocols.samples.sample import Sample, places
from driftcal.protocols.samples.timeline import Timeline, pairs_and_repeats

#: The usual size of a period is judged by up to so many periods before it.
_USUAL_PERIODS = 8


def sample_of(pairs: pl.DataFrame, ids: Ids) -> Sample:
    """Return the sample of distinct pairs that are sorted by user and item."""
    user_codes, user = _renumbered(pairs["user"], len(ids.users))
    item_codes, item = _renumbered(pairs["item"], len(ids.items))
    sample = Sample(user_codes, item_codes, user, item, dataset_items=len(ids.items))
    if "time" in pairs:
        sample.time = pairs["time"].to_physical().to_numpy()
    if "window" in pairs:
        sample.window = pairs["window"].to_numpy()
    return sample


def _renumbered(column: pl.Series, dataset_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct positions in the column, and each row's place among those."""
    codes = column.to_numpy()
    is_present = np.zeros(dataset_size, bool)
    is_present[codes] = True
    present = np.flatnonzero(is_present).astype(np.int32)
    return present, places(present, dataset_size)[codes]


def with_repeated_rows(rows: pl.LazyFrame, log: Log) -> Sample:
    """Return the sample of numbered rows, which keeps the earlier rows of each pair too."""
    pairs, repeats = pairs_and_repeats(rows, len(log.ids.users))
    sample = sample_of(pairs, log.ids)
    sample.repeat_pair = repeats["pair"].to_numpy()
    sample.repeat_time = repeats["time"].to_physical().to_numpy()
    sample.repeat_window = repeats["window"].to_numpy()
    if log.event_names:
        sample.event_names = log.event_names
        sample.event, sample.repeat_event = pairs["event"].to_numpy(), repeats["event"].to_numpy()
    return sample


def newest(timeline: Timeline, ids: Ids, length: int | None) -> Sample:
    """Return windows 1 to `length`, or everything, of a timeline whose rows are collapsed.

    Every such sample reaches the log's end, so a pair is in it exactly if its latest time is.
    """
    if length is None:
        return sample_of(collect(timeline.rows), ids)
    timeline.require(length, "windows.lengths")
    return sample_of(collect(timeline.rows.filter(pl.col("window") <= length)), ids)


def known_before(timeline: Timeline, log: Log, steps: list[Step], window: int) -> Sample:
    """Return all that came before that window, prepared by itself and numbered anew from 1."""
    past, _ = prepare.apply(timeline.rows.filter(pl.col("window") > window), steps, log)
    return with_repeated_rows(past.with_columns(pl.col("window") - window), log)


def with_future(
    timeline: Timeline,
    log: Log,
    steps: list[Step],
    cutting: Cutting,
    period: range,
    target: list[str] | None,
) -> Sample:
    """Return all that came before a period, with the period as its future.

    `period` holds the numbers of its windows, so its last is the oldest. With a `target`, the
    future has only those events.
    """
    newest_window, oldest_window = period[0], period[-1]
    sample = known_before(timeline, log, steps, oldest_window)
    clock = {"end": timeline.summary["last"], "zone": log.zone, "window": oldest_window}
    past = timeline.rows.filter(pl.col("window") > oldest_window)
    left_out = windows.before(collect(log.left_out.first_rows), cutting, clock)
    sample.later_users = _first_seen_later("user", len(log.ids.users), past, left_out)
    sample.later_items = _first_seen_later("item", len(log.ids.items), past, left_out)

    usable = timeline.rows.filter(prepare.row_condition(steps, log.zone))
    is_in_period = pl.col("window").is_between(newest_window, oldest_window)
    rows = collect(usable.filter(is_in_period).drop("window", "rating", strict=False))
    pairs = rows.filter(is_target(target, log)).select("user", "item").unique().sort("user", "item")
    user = places(sample.user_codes, len(log.ids.users))[pairs["user"].to_numpy()]
    is_known_user = user >= 0
    sample.future_user = user[is_known_user]
    sample.future_item = pairs["item"].to_numpy()[is_known_user].astype(np.int32)
    sample.new_user_pairs = int(np.count_nonzero(~is_known_user))

    days = rows.select(wall_clock(pl.col("time"), log.zone).dt.date().cast(pl.String)).to_series()
    sample.period_summary = {
        "clock": clock,
        "time_span": time_spans.of_times(rows["time"].to_physical().to_numpy()),
        "start": days.min(),
        "end": days.max(),
        "rows": len(rows),
        "usual_rows": _usual_rows(usable, period, timeline.summary["span"]),
        "active_users": pairs["user"].n_unique(),
        "new_users": pairs["user"].filter(~is_known_user).n_unique(),
    }
    return sample


def is_target(target: list[str] | None, log: Log) -> pl.Expr:
    """Return whether a row of the log is one of the events to predict."""
    codes = event_codes(target, log.event_names, "target")
    return pl.lit(True) if codes is None else pl.col("event").is_in(codes)


def _first_seen_later(
    column: str, dataset_size: int, past: pl.LazyFrame, left_out: pl.DataFrame
) -> np.ndarray:
    """Return the dataset's users or items of which there is no trace before the cut-off."""
    in_past = collect(past.select(column).unique()).to_series()
    # A row that `where` or `min_rating` left out still shows that its user and item existed.
    existing = np.union1d(in_past, left_out[column].drop_nulls())
    return np.setdiff1d(np.arange(dataset_size), existing)


def _usual_rows(rows: pl.LazyFrame, period: range, span: int) -> float:
    """Return the median number of rows in the periods before this one."""
    horizon, oldest_window = len(period), period[-1]
    periods = min(_USUAL_PERIODS, max(1, (span - oldest_window) // horizon))
    periods_back = ((pl.col("window") - oldest_window - 1) // horizon).alias("back")
    earlier = rows.select(periods_back).filter(pl.col("back").is_between(0, periods - 1))
    counts = collect(earlier.group_by("back").len())["len"].to_list()
    empty_periods = periods - len(counts)
    return float(np.median(counts + [0] * empty_periods))
