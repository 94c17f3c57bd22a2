"""The filters of a dataset's `prepare` list, which are applied in their order."""

from typing import Any

import polars as pl

from driftcal.config.prepare import Step
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect, row_count
from driftcal.datasets.zones import instant, wall_clock
from driftcal.seeds import derive

#: A user's interactions are counted as distinct items, and an item's as distinct users.
_COUNTED = {"user": "item", "item": "user"}
_NO_MAXIMUM = 2**31


def apply(
    rows: pl.LazyFrame, steps: list[Step], log: Log
) -> tuple[pl.LazyFrame, list[dict[str, Any]]]:
    """Return the rows that pass all steps, and how many each step has removed and left."""
    if not steps:
        return rows, []
    report = []
    before = row_count(rows)
    for step in steps:
        rows = rows.filter(_step_condition(rows, step, log))
        after = row_count(rows)
        name = ", ".join(f"{key}: {value}" for key, value in step.given.items())
        report.append({"step": name, "removed": before - after, "rows": after})
        before = after
    return rows, report


def row_condition(steps: list[Step], zone: str) -> pl.Expr:
    """Return the condition of the steps that look at one row at a time.

    Only these may be applied to a test period. The others count rows, and so would leak from it.
    """
    condition = pl.lit(True)
    for step in steps:
        if step.min_rating is not None:
            condition &= pl.col("rating") >= step.min_rating
        if step.since:
            condition &= pl.col("time") >= instant(step.since, zone)
        if step.until:
            condition &= pl.col("time") <= instant(step.until, zone, end_of_day=True)
    return condition


def _step_condition(rows: pl.LazyFrame, step: Step, log: Log) -> pl.Expr:
    if step.kind in ("rating", "dates"):
        return row_condition([step], log.zone)
    column = "user" if "user" in step.kind else "item"
    if step.kind.startswith("sample"):
        kept = _random_sample(rows, column, step, log)
    elif step.kind.endswith("per_year"):
        kept = _within_bounds_every_year(rows, column, step, log.zone)
    else:
        kept = _within_bounds(rows, column, step)
    return pl.col(column).is_in(kept.implode())


def _random_sample(rows: pl.LazyFrame, column: str, step: Step, log: Log) -> pl.Series:
    """Return the users or items whose IDs have the lowest hashes, whatever the order of rows."""
    present = collect(rows.select(column).unique())[column]
    ids = log.ids.users if column == "user" else log.ids.items
    hashes = [derive(step.seed or 0, column, name) for name in ids.gather(present)]
    return present.gather(pl.Series(hashes, dtype=pl.Int64).arg_sort()).head(step.given[step.kind])


def _within_bounds(rows: pl.LazyFrame, column: str, step: Step) -> pl.Series:
    """Return the users or items whose number of interactions the step allows."""
    counts = rows.group_by(column).agg(count=pl.col(_COUNTED[column]).n_unique())
    return collect(counts.filter(pl.col("count").is_between(*_bounds(step))))[column]


def _within_bounds_every_year(rows: pl.LazyFrame, column: str, step: Step, zone: str) -> pl.Series:
    minimum, maximum = _bounds(step)
    year = wall_clock(pl.col("time"), zone).dt.year().alias("year")
    counts = collect(rows.group_by(column, year).agg(count=pl.col(_COUNTED[column]).n_unique()))
    is_kept = pl.col("count").is_between(minimum, maximum).all()
    if minimum > 0:  # A year of the log in which a user did nothing counts as zero.
        is_kept &= pl.len() == counts["year"].n_unique()
    return counts.group_by(column).agg(is_kept=is_kept).filter("is_kept")[column]


def _bounds(step: Step) -> tuple[int, int]:
    return step.given.get(f"min_{step.kind}", 0), step.given.get(f"max_{step.kind}", _NO_MAXIMUM)
