"""Paired tests between settings, in families that Holm's correction runs over."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.reporting.tables.result_tables import SETTING
from driftcal.stats import statistics

#: The family of the rows of summary.csv.
SETTINGS = "settings"
#: In a larger family, only the pairs with one of its anchors are tested.
ALL_PAIRS = 100

COLUMNS: dict[str, Any] = {
    "family": pl.String,
    "metric": pl.String,
    **{f"{name}_{side}": kind for side in "ab" for name, kind in SETTING.items()},
    **dict.fromkeys(("difference", "ci_low", "ci_high", "effect_size", "p", "p_holm"), pl.Float64),
    "users": pl.Int64,
    "tests": pl.Int64,
}

#: A name, the settings, and which of them are anchors.
Family = tuple[str, list[Setting], list[bool]]


def table(test: SplitResults, summary: pl.DataFrame) -> pl.DataFrame:
    parts = [
        _tests(test, family, metric)
        for family in _families(test, summary)
        for metric in (test.metrics.per_user if len(family[1]) > 1 else [])
    ]
    return pl.concat([pl.DataFrame(schema=COLUMNS), *parts])


def _families(test: SplitResults, summary: pl.DataFrame) -> Iterator[Family]:
    listed = set(summary.select(*SETTING).iter_rows())
    best = [one for one in test.evaluated if tuple(one.columns.values()) in listed]
    yield SETTINGS, best, [one.is_plain for one in best]
    plain = [one for one in test.evaluated if one.is_plain]
    for model in dict.fromkeys(one.model for one in plain):
        own = [one for one in plain if one.model == model]
        yield f"histories of {model}", own, [one in best for one in own]
    histories = dict.fromkeys(one.history for one in plain)
    for history in histories if len(histories) > 1 else ():
        alike = [one for one in plain if one.history == history]
        yield f"models at {history.name}", alike, [True] * len(alike)


def _tests(test: SplitResults, family: Family, metric: str) -> pl.DataFrame:
    name, settings, is_anchor = family
    values = np.array([test.per_user(setting, metric) for setting in settings])
    found = statistics.paired(values, values)
    left, right = np.triu_indices(len(settings), 1)
    anchored = np.array(is_anchor) | (len(settings) <= ALL_PAIRS)
    kept = (anchored[left] | anchored[right]) & (found.users[left, right] > 1)
    pairs = left[kept], right[kept]
    found = statistics.Paired(*(one[pairs] for one in found))
    keys = pl.DataFrame([one.columns for one in settings], SETTING)
    sides = (
        keys[places].select(pl.all().name.suffix(suffix))
        for places, suffix in zip(pairs, ("_a", "_b"), strict=True)
    )
    numbers = {
        "difference": found.mean,
        "ci_low": found.mean - found.margin,
        "ci_high": found.mean + found.margin,
        "effect_size": found.effect_size,
        "p": found.p,
        "p_holm": statistics.holm(found.p),
        "users": found.users,
    }
    rows = pl.DataFrame(numbers).fill_nan(None).hstack([one for side in sides for one in side])
    rows = rows.with_columns(family=pl.lit(name), metric=pl.lit(metric), tests=len(rows))
    return rows.select(*COLUMNS).cast(pl.Schema(COLUMNS))
