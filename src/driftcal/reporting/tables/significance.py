"""significance.csv: paired tests between settings, in families that Holm's correction runs over."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.reporting.tables.result_tables import SETTING
from driftcal.stats.paired import PairedTests, holm, paired_tests

#: In a family of up to so many settings, every pair is tested.
MOST_FOR_ALL_PAIRS = 100

COLUMNS: dict[str, Any] = {
    "family": pl.String,
    "metric": pl.String,
    **{f"{name}_a": dtype for name, dtype in SETTING.items()},
    **{f"{name}_b": dtype for name, dtype in SETTING.items()},
    "difference": pl.Float64,
    "ci_low": pl.Float64,
    "ci_high": pl.Float64,
    "effect_size": pl.Float64,
    "p": pl.Float64,
    "p_holm": pl.Float64,
    "users": pl.Int64,
    "tests": pl.Int64,
}


class Family(NamedTuple):
    name: str
    settings: list[Setting]
    #: If the family is too large for all pairs, only pairs with one of these are tested.
    references: list[Setting]


def table(test: SplitResults, summary: pl.DataFrame) -> pl.DataFrame:
    """Return the tests of each family, in each metric that has a value for each user."""
    parts = [
        _tests(test, family, metric)
        for family in _families(test, summary)
        if len(family.settings) > 1
        for metric in test.metrics.per_user
    ]
    return pl.concat([pl.DataFrame(schema=COLUMNS), *parts])


def _families(test: SplitResults, summary: pl.DataFrame) -> Iterator[Family]:
    """Yield the summary's settings, each plain model's histories, and each history's models."""
    summary_keys = set(summary.select(*SETTING).iter_rows())
    in_summary = [
        setting for setting in test.evaluated if tuple(setting.columns.values()) in summary_keys
    ]
    yield Family("settings", in_summary, [setting for setting in in_summary if setting.is_plain])

    plain = [setting for setting in test.evaluated if setting.is_plain]
    for model in dict.fromkeys(setting.model for setting in plain):
        of_model = [setting for setting in plain if setting.model == model]
        at_best_history = [setting for setting in of_model if setting in in_summary]
        yield Family(f"histories of {model}", of_model, at_best_history)

    histories = dict.fromkeys(setting.history for setting in plain)
    if len(histories) > 1:
        for history in histories:
            at_history = [setting for setting in plain if setting.history == history]
            yield Family(f"models at {history.name}", at_history, at_history)


def _tests(test: SplitResults, family: Family, metric: str) -> pl.DataFrame:
    values = np.array([test.per_user(setting, metric) for setting in family.settings])
    all_tests = paired_tests(values, values)
    is_reference = np.array([setting in family.references for setting in family.settings])
    first, second = tested_pairs(all_tests, is_reference)
    tests = all_tests.select(first, second)
    p, margin = tests.p, tests.margin
    numbers = {
        "difference": tests.mean,
        "ci_low": tests.mean - margin,
        "ci_high": tests.mean + margin,
        "effect_size": tests.effect_size,
        "p": p,
        "p_holm": holm(p),
        "users": tests.users,
    }
    names = pl.DataFrame([setting.columns for setting in family.settings], SETTING)
    rows = pl.DataFrame(numbers).fill_nan(None)
    rows = rows.hstack(names[first].select(pl.all().name.suffix("_a")))
    rows = rows.hstack(names[second].select(pl.all().name.suffix("_b")))
    rows = rows.with_columns(family=pl.lit(family.name), metric=pl.lit(metric), tests=len(rows))
    return rows.select(*COLUMNS).cast(pl.Schema(COLUMNS))


def tested_pairs(all_tests: PairedTests, is_reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the first and of the second setting of each pair to test."""
    first, second = np.triu_indices(len(is_reference), 1)
    is_tested = all_tests.users[first, second] > 1
    if len(is_reference) > MOST_FOR_ALL_PAIRS:
        is_tested &= is_reference[first] | is_reference[second]
    return first[is_tested], second[is_tested]
