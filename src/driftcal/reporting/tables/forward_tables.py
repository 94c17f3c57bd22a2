"""The tables of results that only a `forward` study has: folds, pooled, signals and retraining."""

from typing import Any

import polars as pl

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.models.ablations import Ablation
from driftcal.reporting.tables import result_tables
from driftcal.reporting.tables.result_tables import ESTIMATE, METRICS
from driftcal.stats.intervals import estimates_over_users
from driftcal.stats.pooled import PooledPeriods
from driftcal.verdict.fold import Fold
from driftcal.verdict.signals import ablated_settings

SIGNALS: dict[str, Any] = {
    "model": pl.String,
    "without": pl.String,
    "length": pl.Float64,
    "split": pl.String,
    "ndcg": pl.Float64,
    "ci_low": pl.Float64,
    "ci_high": pl.Float64,
    "change": pl.Float64,
    "change_low": pl.Float64,
    "change_high": pl.Float64,
    "users": pl.Int64,
}
RETRAINING: dict[str, Any] = {"age": pl.Int64, "metric": pl.String, **ESTIMATE}


def folds(all_folds: list[Fold]) -> pl.DataFrame:
    """Return folds.csv: every setting's metrics by segment, in both periods of each fold."""
    parts = []
    for fold in all_folds:
        for split, period in _periods(fold).items():
            estimates = result_tables.grouped_by_setting(result_tables.estimates(period))
            parts.append(estimates.with_columns(fold=fold.number, split=pl.lit(split)))
    return pl.concat(parts)


def pooled(tests: list[SplitResults]) -> pl.DataFrame:
    """Return pooled.csv: every setting's metrics by segment, over the test periods of all folds."""
    newest, periods = tests[0], PooledPeriods(tests)
    in_every_fold = [[setting] * len(tests) for setting in newest.settings]
    metrics = [*newest.metrics.per_user, *newest.metrics.overall]
    rows = []
    for segment in newest.segments:
        for metric, estimates in periods.estimates(in_every_fold, metrics, segment).items():
            for setting, estimate in zip(newest.settings, estimates, strict=True):
                rows.append((*setting.columns.values(), segment, metric, *estimate))
    return result_tables.grouped_by_setting(pl.DataFrame(rows, METRICS, orient="row"))


def signals(fold: Fold) -> pl.DataFrame:
    """Return signals.csv: a model's NDCG under each ablation, and the change from its whole fit."""
    rows = []
    for split, period in _periods(fold).items():
        for setting in ablated_settings(period):
            whole = period.unablated(setting)
            by_ablation = {Ablation("nothing"): whole} | period.ablations(setting)
            for ablation, ablated in by_ablation.items():
                ndcg, change = estimates_over_users([ablated, ablated - whole])
                rows.append(
                    {
                        "model": setting.model,
                        "without": ablation.without,
                        "length": ablation.length,
                        "split": split,
                        "ndcg": ndcg.mean,
                        "ci_low": ndcg.ci_low,
                        "ci_high": ndcg.ci_high,
                        "change": change.mean,
                        "change_low": change.ci_low,
                        "change_high": change.ci_high,
                        "users": change.users,
                    }
                )
    return pl.DataFrame(rows, SIGNALS)


def retraining(tested_by_age: dict[int, SplitResults], recommended: Setting | None) -> pl.DataFrame:
    """Return retraining.csv: the recommended setting's test metrics with lists of each age."""
    if recommended is None:
        return pl.DataFrame(schema=RETRAINING)
    rows = []
    for age, period in tested_by_age.items():
        estimates = result_tables.estimates_by_cell(period, [recommended], "all")
        rows += [(age, cell.metric, *estimate) for cell, estimate in estimates.items()]
    return pl.DataFrame(rows, RETRAINING, orient="row")


def _periods(fold: Fold) -> dict[str, SplitResults]:
    return {"validation": fold.validation, "test": fold.test}
