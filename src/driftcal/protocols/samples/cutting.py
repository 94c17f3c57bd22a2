"""Cutting samples from a timeline."""

from typing import Any

import numpy as np
import polars as pl

from driftcal.config.datasets import Step
from driftcal.config.windows import Cutting
from driftcal.datasets import prepare
from driftcal.datasets.log import Ids, Log
from driftcal.datasets.parquet import collect
from driftcal.datasets.zones import wall_clock
from driftcal.protocols.samples import windows
from driftcal.protocols.samples.sample import Sample, places
from driftcal.protocols.samples.timeline import Timeline, pairs_and_repeats


def sample_of(pairs: pl.DataFrame, ids: Ids) -> Sample:
    """From distinct, sorted pairs."""
    arrays: dict[str, Any] = {}
    for name, count in (("user", len(ids.users)), ("item", len(ids.items))):
        codes = pairs[name].to_numpy()
        is_present = np.zeros(count, bool)
        is_present[codes] = True
        arrays[f"{name}_codes"] = np.flatnonzero(is_present).astype(np.int32)
        arrays[name] = places(arrays[f"{name}_codes"], count)[codes]
    for name in {"time", "window"} & set(pairs.columns):
        arrays[name] = pairs[name].to_physical().to_numpy()
    sizes = [len(arrays["user_codes"]), len(arrays["item_codes"]), len(pairs), len(ids.items)]
    paths = np.square(np.bincount(arrays["user"])).sum()
    return Sample(sizes=np.array([*sizes, paths]), **arrays)


def with_repeated_rows(rows: pl.LazyFrame, ids: Ids) -> Sample:
    pairs, repeats = pairs_and_repeats(rows, len(ids.users))
    sample = sample_of(pairs, ids)
    sample.repeat_pair, sample.repeat_time, sample.repeat_window = (
        repeats[name].to_physical().to_numpy() for name in ("pair", "time", "window")
    )
    return sample


def newest(timeline: Timeline, ids: Ids, length: int | None) -> Sample:
    """Windows 1 to `length`, or everything, of a timeline whose rows are collapsed.

    Every such sample reaches the log's end, so a pair is in it exactly if its latest time is.
    """
    if length is None:
        return sample_of(collect(timeline.rows), ids)
    timeline.require(length, "windows.lengths")
    return sample_of(collect(timeline.rows.filter(pl.col("window") <= length)), ids)


def known_before(timeline: Timeline, log: Log, steps: list[Step], window: int) -> Sample:
    past, _ = prepare.apply(timeline.rows.filter(pl.col("window") > window), steps, log)
    return with_repeated_rows(past.with_columns(pl.col("window") - window), log.ids)


def before(
    timeline: Timeline, log: Log, steps: list[Step], cutting: Cutting, first: int, last: int
) -> Sample:
    """What is known before the windows `first` to `last`, with those windows as its future."""
    sample = known_before(timeline, log, steps, last)
    clock = {"end": timeline.summary["last"], "zone": log.zone, "window": last}
    past = timeline.rows.filter(pl.col("window") > last)
    # A row that `where` or `min_rating` left out still shows that its user and item existed.
    left_out = windows.before(collect(log.left_out.first_rows), cutting, clock)
    sample.later_users, sample.later_items = (
        np.setdiff1d(
            np.arange(len(known)),
            np.union1d(
                collect(past.select(known.name).unique()).to_series(),
                left_out[known.name].drop_nulls(),
            ),
        )
        for known in (log.ids.users, log.ids.items)
    )
    usable = timeline.rows.filter(prepare.row_condition(steps, log.zone))
    period = collect(
        usable.filter(pl.col("window").is_between(first, last)).select("user", "item", "time")
    )
    future = period.select("user", "item").unique().sort("user", "item")
    user = places(sample.user_codes, len(log.ids.users))[future["user"].to_numpy()]
    sample.future_user = user[user >= 0]
    sample.future_item = future["item"].to_numpy()[user >= 0].astype(np.int32)
    local = period.select(
        wall_clock(pl.col("time"), log.zone).dt.date().cast(pl.String)
    ).to_series()
    sample.period = {
        "clock": clock,
        "start": local.min(),
        "end": local.max(),
        "rows": len(period),
        "usual_rows": _usual_rows(usable, last - first + 1, last, timeline.summary["span"]),
        "active_users": future["user"].n_unique(),
        "new_users": future["user"].filter(user < 0).n_unique(),
    }
    return sample


def _usual_rows(rows: pl.LazyFrame, horizon: int, last: int, span: int) -> float:
    """The median number of rows in up to eight earlier periods of the same length."""
    periods = min(8, max(1, (span - last) // horizon))
    back = ((pl.col("window") - last - 1) // horizon).alias("back")
    counts = collect(
        rows.select(back).filter(pl.col("back").is_between(0, periods - 1)).group_by("back").len()
    )
    return float(np.median(counts["len"].to_list() + [0] * (periods - len(counts))))
