"""The ordered filters of a dataset's `prepare` list."""

from typing import Any

import polars as pl

from driftcal.config.datasets import Step
from driftcal.datasets.log import Log
from driftcal.datasets.parquet import collect
from driftcal.datasets.times import instant
from driftcal.datasets.zones import wall_clock
from driftcal.seeds import derive


def row_condition(steps: list[Step], zone: str) -> pl.Expr:
    """The steps that look at one row at a time, and so may also see a test period."""
    condition = pl.lit(True)
    for step in steps:
        if step.min_rating is not None:
            condition &= pl.col("rating") >= step.min_rating
        if step.since:
            condition &= pl.col("time") >= instant(step.since, zone)
        if step.until:
            condition &= pl.col("time") <= instant(step.until, zone, end_of_day=True)
    return condition


def count(rows: pl.LazyFrame) -> int:
    return int(collect(rows.select(pl.len())).item())


def apply(
    rows: pl.LazyFrame, steps: list[Step], log: Log
) -> tuple[pl.LazyFrame, list[dict[str, Any]]]:
    """The rows that pass all steps, and what each step removed."""
    report = []
    before = count(rows) if steps else 0
    for step in steps:
        if step.kind in ("rating", "dates"):
            rows = rows.filter(row_condition([step], log.zone))
        else:
            kept = _survivors(rows, step, log)
            rows = rows.filter(pl.col(kept.name).is_in(kept.implode()))
        after = count(rows)
        name = ", ".join(f"{key}: {value}" for key, value in step.given.items())
        report.append({"step": name, "removed": before - after, "rows": after})
        before = after
    return rows, report


def _survivors(rows: pl.LazyFrame, step: Step, log: Log) -> pl.Series:
    who, what = ("user", "item") if "user" in step.kind else ("item", "user")
    if step.kind.startswith("sample"):
        # Drawing by a hash of the ID makes the choice independent of the order of rows.
        present = collect(rows.select(who).unique())[who]
        names = (log.ids.users if who == "user" else log.ids.items).gather(present)
        lots = pl.Series([derive(step.seed or 0, who, name) for name in names], dtype=pl.Int64)
        return present.gather(lots.arg_sort()).head(step.given[step.kind])
    low, high = step.given.get(f"min_{step.kind}", 0), step.given.get(f"max_{step.kind}", 2**31)
    within = pl.col("count").is_between(low, high)
    if not step.kind.endswith("per_year"):
        return collect(rows.group_by(who).agg(count=pl.col(what).n_unique()).filter(within))[who]
    year = wall_clock(pl.col("time"), log.zone).dt.year().alias("year")
    yearly = collect(rows.group_by(who, year).agg(count=pl.col(what).n_unique()))
    # A year of the log in which a user did nothing counts as zero.
    needed = yearly["year"].n_unique() if low else 0
    return yearly.group_by(who).agg(ok=within.all() & (pl.len() >= needed)).filter("ok")[who]
