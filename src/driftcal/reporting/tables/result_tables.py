"""The tables of results that every study has: metrics, best, summary and tuning."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.evaluation.study_results import StudyResults
from driftcal.files import canonical
from driftcal.metrics.base import Metric
from driftcal.metrics.suite import VALID_NDCG
from driftcal.models.events import EVENTS
from driftcal.stats.intervals import Estimate, estimate_over_seeds, estimates_over_users
from driftcal.stats.paired import differ_pairwise
from driftcal.stats.series import count_users, mean

#: The columns that name a setting, and those that hold an estimate.
SETTING: dict[str, Any] = {
    "model": pl.String,
    "history": pl.String,
    "length": pl.Float64,
    "reranker": pl.String,
    "weight": pl.Float64,
    "profile": pl.String,
}
ESTIMATE: dict[str, Any] = {
    "mean": pl.Float64,
    "ci_low": pl.Float64,
    "ci_high": pl.Float64,
    "users": pl.Int64,
}
METRICS: dict[str, Any] = {**SETTING, "segment": pl.String, "metric": pl.String, **ESTIMATE}
BEST: dict[str, Any] = {
    "model": pl.String,
    "reranker": pl.String,
    "weight": pl.Float64,
    "profile": pl.String,
    "segment": pl.String,
    "metric": pl.String,
    "history": pl.String,
    "length": pl.Float64,
    "mean": pl.Float64,
    "users": pl.Int64,
    "chosen_on": pl.String,
    "indistinguishable": pl.String,
}
TUNING: dict[str, Any] = {
    "model": pl.String,
    "history": pl.String,
    "length": pl.Float64,
    "fold": pl.Int64,
    "settings": pl.String,
    "metric": pl.String,
    "score": pl.Float64,
    "epochs": pl.Int64,
    "status": pl.String,
    "chosen": pl.Boolean,
}


class Cell(NamedTuple):
    setting: Setting
    metric: str


# metrics.csv


def metrics(test: pl.DataFrame, validation: pl.DataFrame) -> pl.DataFrame:
    """Return metrics.csv: the estimates of the test, and those of NDCG on validation."""
    valid_ndcg = validation.filter(metric="ndcg").with_columns(metric=pl.lit(VALID_NDCG))
    return grouped_by_setting(pl.concat([test, valid_ndcg]))


def grouped_by_setting(table: pl.DataFrame) -> pl.DataFrame:
    """Return the table with each setting's rows together, and within those each segment's."""
    first_row = pl.col("#row").min()
    table = table.with_row_index("#row")
    return table.sort(first_row.over(*SETTING), first_row.over("segment"), "#row").drop("#row")


def estimates(period: SplitResults) -> pl.DataFrame:
    """Return a row for each setting, segment and metric, with its mean and interval."""
    rows: list[tuple[Any, ...]] = []
    for segment in period.segments:
        rows += _rows(estimates_by_cell(period, period.settings, segment), segment)
    return pl.DataFrame(rows, METRICS, orient="row")


def ndcg_estimates(period: SplitResults) -> pl.DataFrame:
    """Return only the rows of `estimates` that are about NDCG, which saves time."""
    cells = [Cell(setting, "ndcg") for setting in period.settings]
    rows: list[tuple[Any, ...]] = []
    for segment in period.segments:
        rows += _rows(_over_users(period, cells, segment), segment)
    return pl.DataFrame(rows, METRICS, orient="row")


def estimates_by_cell(
    period: SplitResults, settings: list[Setting], segment: str
) -> dict[Cell, Estimate]:
    """Return the estimates of the metrics with a value for each user, and then of the others."""
    cells = [Cell(setting, metric) for setting in settings for metric in period.metrics.per_user]
    by_cell = _over_users(period, cells, segment)
    for setting in settings:
        users = period.count_users(setting, segment)
        for metric in period.metrics.overall:
            values = period.per_seed(setting, metric, segment)
            by_cell[Cell(setting, metric)] = estimate_over_seeds(values, users)
    return by_cell


def _over_users(period: SplitResults, cells: list[Cell], segment: str) -> dict[Cell, Estimate]:
    series = (period.per_user(cell.setting, cell.metric, segment) for cell in cells)
    return dict(zip(cells, estimates_over_users(series), strict=True))


def _rows(by_cell: dict[Cell, Estimate], segment: str) -> Iterator[tuple[Any, ...]]:
    """Yield tuples in the order of METRICS, since polars takes them in faster than dicts."""
    for cell, estimate in by_cell.items():
        yield *cell.setting.columns.values(), segment, cell.metric, *estimate


# best.csv and summary.csv


def best(
    validation: SplitResults, test: SplitResults, chosen_on: Literal["validation", "test"]
) -> pl.DataFrame:
    """Return best.csv: the best history of each model and re-ranker, by segment and metric.

    `mean` is the value that metrics.csv has for that history, whichever split chose it.
    """
    periods = {"validation": validation, "test": test}
    # For each name in the column `metric`, the metric and the split that it is reported on.
    sources = {name: (name, "test") for name in (*test.metrics.per_user, *test.metrics.overall)}
    sources[VALID_NDCG] = ("ndcg", "validation")
    rows = []
    for settings in test.across_histories():
        # Outside lists have no history to choose, and may have no results on validation.
        validation_chooses = chosen_on == "validation" and not settings[0].is_outside
        for segment in test.segments:
            for name, (metric, reported_on) in sources.items():
                split = "validation" if validation_chooses else reported_on
                row = settings[0].columns | {"segment": segment, "metric": name, "chosen_on": split}
                choosing, reported = periods[split], periods[reported_on]
                rows.append(row | _best_history(choosing, reported, settings, metric, segment))
    return pl.DataFrame(rows, BEST).fill_nan(None)


def _best_history(
    choosing: SplitResults,
    reported: SplitResults,
    settings: list[Setting],
    metric: str,
    segment: str,
) -> dict[str, Any]:
    """Return the cells that name the best of the settings' histories, and give its value."""
    values = {setting: choosing.values(setting, metric, segment) for setting in settings}
    settings = [setting for setting in settings if not np.isnan(values[setting]).all()]
    if not settings:
        return {"history": None, "length": None, "users": 0}
    rows = np.array([values[setting] for setting in settings])
    winner, differs = _best_row(rows, choosing.metrics[metric])
    indistinguishable = [
        setting.history.name
        for index, setting in enumerate(settings)
        if index != winner and not differs[index]
    ]
    reported_values = reported.values(settings[winner], metric, segment)
    if reported.metrics[metric].per_user:
        users = count_users(reported_values)
    else:
        users = reported.count_users(settings[winner], segment)
    return settings[winner].history.columns | {
        "mean": mean(reported_values),
        "users": users,
        "indistinguishable": " ".join(indistinguishable) or None,
    }


def _best_row(rows: np.ndarray, metric: Metric) -> tuple[int, np.ndarray]:
    """Return the index of the row with the best mean, and which rows differ significantly."""
    means = np.array([mean(row) for row in rows])
    winner = int(np.argmin(means) if metric.lower_is_better else np.argmax(means))
    has_one_seed = not metric.per_user and rows.shape[1] == 1
    if has_one_seed or len(rows) == 1:
        return winner, means != means[winner]  # There is nothing to test, so any difference counts.
    return winner, differ_pairwise(rows)[winner]


def means_by_setting(metrics: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each setting at each history, with a column for each metric."""
    return metrics.filter(segment="all").pivot("metric", index=list(SETTING), values="mean")


def summary(metrics: pl.DataFrame, best: pl.DataFrame, criterion: str) -> pl.DataFrame:
    """Return summary.csv: each model and re-ranker setting at its best history by `criterion`."""
    chosen = best.filter(segment="all", metric=criterion).select(*SETTING)
    wide = means_by_setting(metrics)
    return chosen.join(wide, list(SETTING), "left", nulls_equal=True, maintain_order="left")


# tuning.csv


def tuning(results: StudyResults) -> pl.DataFrame:
    """Return tuning.csv, with a row for each grid point.

    `settings` holds the point as JSON. Each setting also has a column, if its name is free.
    """
    rows = []
    for (model, history, fold), search in results.tunings.items():
        best_point = search.best
        for point in search.points:
            row: dict[str, Any] = {
                name: value if isinstance(value, str | None) else canonical(value)
                for name, value in point.settings.items()
            }
            if events := results.experiment.events_of(model):
                row[EVENTS] = ", ".join(events)
            row |= {
                "model": model,
                **history.columns,
                "fold": fold,
                "settings": canonical(point.settings),
                "metric": search.metric,
                "score": point.score,
                "epochs": point.epochs,
                "status": point.status,
                "chosen": point is best_point,
            }
            rows.append(row)
    setting_names = sorted({name for row in rows for name in row} - set(TUNING))
    return pl.DataFrame(rows, TUNING | dict.fromkeys(setting_names, pl.String))
