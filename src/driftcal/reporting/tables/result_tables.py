"""The tables of results: metrics, tuning, the best histories and the summary."""

from typing import Any

import numpy as np
import polars as pl

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.evaluation.tuning import Tuning
from driftcal.files import canonical
from driftcal.metrics.suite import VALID_NDCG
from driftcal.protocols.histories.base import History
from driftcal.stats import statistics

SETTING: dict[str, Any] = {
    "model": pl.String,
    "history": pl.String,
    "length": pl.Float64,
    "reranker": pl.String,
    "weight": pl.Float64,
    "profile": pl.String,
}
_CELL: dict[str, Any] = {**SETTING, "segment": pl.String, "metric": pl.String}
METRICS = _CELL | dict.fromkeys(("mean", "ci_low", "ci_high"), pl.Float64) | {"users": pl.Int64}
BEST = _CELL | {
    "mean": pl.Float64,
    "users": pl.Int64,
    "chosen_on": pl.String,
    "indistinguishable": pl.String,
}
TUNING: dict[str, Any] = {
    **{name: SETTING[name] for name in ("model", "history", "length")},
    "fold": pl.Int64,
    "settings": pl.String,
    "metric": pl.String,
    "score": pl.Float64,
    "epochs": pl.Int64,
    "status": pl.String,
    "chosen": pl.Boolean,
}


def estimates(scores: SplitResults, only: list[str] | None = None) -> pl.DataFrame:
    """Every setting's metrics by segment, with intervals."""
    rows = []
    for segment in scores.segments:
        cells = [
            (setting, metric)
            for setting in scores.settings
            for metric in only or scores.metrics.per_user
        ]
        found = statistics.over_users([scores.per_user(*cell, segment) for cell in cells])
        for setting in [] if only else scores.settings:
            users = scores.users(setting, segment)
            for metric in scores.metrics.overall:
                cells.append((setting, metric))
                found.append(
                    statistics.over_seeds(scores.per_seed(setting, metric, segment), users)
                )
        rows += [
            (*setting.columns.values(), segment, metric, *estimate)
            for (setting, metric), estimate in zip(cells, found, strict=True)
        ]
    return pl.DataFrame(rows, METRICS, orient="row")


def in_order(table: pl.DataFrame) -> pl.DataFrame:
    """Rows of one setting together, and those of one segment within it."""
    first = pl.col("#row").min()
    table = table.with_row_index("#row")
    return table.sort(first.over(*SETTING), first.over("segment"), "#row").drop("#row")


def metrics(test: pl.DataFrame, validation: pl.DataFrame) -> pl.DataFrame:
    valid = validation.filter(metric="ndcg").with_columns(metric=pl.lit(VALID_NDCG))
    return in_order(pl.concat([test, valid]))


def best(validation: SplitResults, test: SplitResults, on_validation: bool) -> pl.DataFrame:
    """`mean` is the value that `metrics` has for the chosen history, whichever split chose it."""
    rows = []
    for settings in test.by_history():
        for segment in test.segments:
            for name in (*test.metrics.per_user, *test.metrics.overall, VALID_NDCG):
                metric, reported = ("ndcg", validation) if name == VALID_NDCG else (name, test)
                judge = validation if on_validation and not settings[0].is_outside else reported
                split = "validation" if judge is validation else "test"
                winner, equals = _winner(judge, settings, metric, segment)
                row = settings[0].columns | {"segment": segment, "metric": name, "chosen_on": split}
                if winner is None:
                    rows.append(row | {"history": None, "length": None, "users": 0})
                    continue
                values = reported.series(winner, metric, segment)
                counted = np.count_nonzero(~np.isnan(values))
                row |= winner.columns | {
                    "mean": statistics.mean(values),
                    "users": counted
                    if test.metrics[metric].per_user
                    else reported.users(winner, segment),
                    "indistinguishable": " ".join(one.history.name for one in equals) or None,
                }
                rows.append(row)
    order = ["model", "reranker", "weight", "profile", "segment", "metric"]
    return pl.DataFrame(rows, BEST).fill_nan(None).select(*order, pl.exclude(order))


def _winner(
    scores: SplitResults, settings: list[Setting], metric: str, segment: str
) -> tuple[Setting | None, list[Setting]]:
    series = {setting: scores.series(setting, metric, segment) for setting in settings}
    settings = [setting for setting in settings if not np.isnan(series[setting]).all()]
    if not settings:
        return None, []
    means = np.array([statistics.mean(series[setting]) for setting in settings])
    place = int(np.argmin(means) if scores.metrics[metric].lower_is_better else np.argmax(means))
    rows = np.array([series[setting] for setting in settings])
    if not scores.metrics[metric].per_user and rows.shape[1] == 1:
        differs = means != means[place]
    else:
        differs = statistics.differ_pairwise(rows)[place]
    equals = [one for one, apart in zip(settings, differs, strict=True) if not apart]
    return settings[place], [one for one in equals if one != settings[place]]


def summary(metrics: pl.DataFrame, best: pl.DataFrame, criterion: str) -> pl.DataFrame:
    """One row per model and re-ranker setting, at its best history by `criterion`."""
    chosen = best.filter(segment="all", metric=criterion).select(*SETTING)
    wide = metrics.filter(segment="all").pivot("metric", index=list(SETTING), values="mean")
    return chosen.join(wide, list(SETTING), "left", nulls_equal=True, maintain_order="left")


def tuning(searches: dict[tuple[str, History, int], Tuning]) -> pl.DataFrame:
    """`settings` holds each point as JSON. Each setting also has a column, if its name is free."""
    rows = []
    for (model, history, fold), search in searches.items():
        winner = search.best
        for point in search.points:
            values = (
                model,
                *history.columns.values(),
                fold,
                canonical(point.settings),
                search.metric,
                point.score,
            )
            fixed = dict(
                zip(TUNING, (*values, point.epochs, point.status, point is winner), strict=True)
            )
            spelled = {
                name: value if isinstance(value, str | None) else canonical(value)
                for name, value in point.settings.items()
            }
            rows.append(spelled | fixed)
    names = sorted({name for row in rows for name in row} - set(TUNING))
    return pl.DataFrame(rows, TUNING | dict.fromkeys(names, pl.String))
