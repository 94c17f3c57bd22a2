"""The sentences of the protocols that hold out single rows, and so give no verdict."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import histories_phrase, setting_label

Row = dict[str, Any]
#: The metrics by which a best window is named, and the words for each.
_CRITERIA = {"miscalibration": "least miscalibration", "ndcg": "highest test NDCG"}


def best_windows(best: pl.DataFrame, experiment: Experiment) -> list[str]:
    """Return a sentence for each plain model's best window by each criterion, from best.csv."""
    plain = best.filter(pl.col("mean").is_not_null(), segment="all", reranker="none")
    sentences = [
        _best_window(row, experiment)
        for metric in _CRITERIA
        for row in plain.filter(metric=metric).iter_rows(named=True)
    ]
    if not sentences:
        return ["No window holds enough data to evaluate."]
    caveat = (
        "Each length has its own test set here. To decide what to deploy, use protocol: forward."
    )
    return [*sentences, caveat]


def _best_window(row: Row, experiment: Experiment) -> str:
    size = experiment.study.windowing.duration
    histories = {history.name: history for history in experiment.histories}
    details = f"{row['mean']:.3f}"
    if len(histories) == 1:
        details += "; the only length tried"
    elif row["indistinguishable"]:
        others = [histories[name] for name in row["indistinguishable"].split()]
        details += f"; not significantly different from {histories_phrase(others, size)}"
    window = experiment.history(row["history"], row["length"]).phrase(size)
    return f"Best window for {row['model']}, by {_CRITERIA[row['metric']]}: {window} ({details})."


def best_models(summary: pl.DataFrame, experiment: Experiment) -> list[str]:
    """Return a sentence on the best plain model, and one on each re-ranker of each model."""
    rows = summary.filter(pl.col(experiment.protocol.tuning_metric).is_not_null()).to_dicts()
    if not rows:
        return ["The log holds too little data to evaluate."]
    plain = [row for row in rows if row["reranker"] == "none"]
    return [_best_plain_model(plain, experiment), *_best_of_each_reranker(rows, experiment)]


def _best_plain_model(rows: list[Row], experiment: Experiment) -> str:
    metric = experiment.protocol.tuning_metric
    best = max(rows, key=lambda row: row[metric])
    is_tied = sum(row[metric] == best[metric] for row in rows) > 1
    if len(rows) == 1:
        subject = "The only plain model evaluated"
    elif is_tied:
        subject = f"One of the most {_adjective(metric)} plain models in the test"
    else:
        subject = f"The most {_adjective(metric)} plain model in the test"
    return f"{subject} is {best['model']}: {_values(best, experiment)}."


def _best_of_each_reranker(rows: list[Row], experiment: Experiment) -> Iterator[str]:
    metric = experiment.protocol.tuning_metric
    plain_by_model: dict[str, Row] = {}
    sweeps: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if row["reranker"] == "none":
            plain_by_model[row["model"]] = row
        else:
            # The column `reranker` has the settings that vary too, so it would split a sweep.
            sweeps.setdefault((row["model"], experiment.reranking_of(row).label), []).append(row)
    for (model, reranker), sweep in sweeps.items():
        best = max(sweep, key=lambda row: row[metric])
        setting = setting_label(best, experiment)
        if len(sweep) == 1:
            opening = f"The only setting of {reranker} for {model} is {setting}"
        else:
            opening = (
                f"Of {len(sweep)} settings of {reranker} for {model}, none is more "
                f"{_adjective(metric)} in the test than {setting}"
            )
        plain_values = _values(plain_by_model[model], experiment)
        yield f"{opening}: {_values(best, experiment)}, against {plain_values} for {model} alone."


def _adjective(metric: str) -> str:
    return "precise" if metric == "precision" else "accurate"


def _values(row: Row, experiment: Experiment) -> str:
    """Return a row's accuracy and diversity, such as 'precision@10 0.200, evenness 0.050'."""
    return ", ".join(
        f"{experiment.metrics.in_sentence(metric)} {row[metric]:.3f}"
        for metric in (experiment.protocol.tuning_metric, "hamming", "evenness")
        if row[metric] is not None
    )
