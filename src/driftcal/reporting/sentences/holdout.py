"""The findings of the protocols that give no verdict, as a few plain sentences."""

from typing import Any

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import histories_phrase, setting_label

Row = dict[str, Any]


def of_windows(best: pl.DataFrame, experiment: Experiment) -> list[str]:
    sentences, size = [], experiment.study.windowing.duration
    named = {history.name: history for history in experiment.histories}
    plain = best.filter(pl.col("mean").is_not_null(), segment="all", reranker="none")
    for metric, goal in (("miscalibration", "least miscalibration"), ("ndcg", "highest test NDCG")):
        for row in plain.filter(metric=metric).iter_rows(named=True):
            window = experiment.history(row["history"], row["length"]).phrase(size)
            equals = [named[name] for name in (row["indistinguishable"] or "").split()]
            value = f"{row['mean']:.3f}"
            if len(named) == 1:
                value += "; the only length tried"
            elif equals:
                value += f"; not significantly different from {histories_phrase(equals, size)}"
            sentences.append(f"Best window for {row['model']}, by {goal}: {window} ({value}).")
    if not sentences:
        return ["No window holds enough data to evaluate."]
    caveat = (
        "Each length has its own test set here. To decide what to deploy, use protocol: forward."
    )
    return [*sentences, caveat]


def of_models(summary: pl.DataFrame, experiment: Experiment) -> list[str]:
    accuracy = experiment.protocol.tuning_metric
    rows = summary.filter(pl.col(accuracy).is_not_null())
    if rows.is_empty():
        return ["The log holds too little data to evaluate."]

    def values(row: Row) -> str:
        return ", ".join(
            f"{experiment.metrics.in_sentence(metric)} {row[metric]:.3f}"
            for metric in (accuracy, "hamming", "evenness")
            if row[metric] is not None
        )

    def top(table: pl.DataFrame) -> Row:
        return table.sort(accuracy, descending=True, maintain_order=True).row(0, named=True)

    quality = "precise" if accuracy == "precision" else "accurate"
    plain = rows.filter(reranker="none")
    best = top(plain)
    if len(plain) == 1:
        lead = "The only plain model evaluated"
    elif (plain[accuracy] == best[accuracy]).sum() > 1:
        lead = f"One of the most {quality} plain models in the test"
    else:
        lead = f"The most {quality} plain model in the test"
    sentences = [f"{lead} is {best['model']}: {values(best)}."]
    # The column `reranker` has the settings that vary too, so it would split a sweep into several.
    sweeps: dict[tuple[str, str], list[Row]] = {}
    for row in rows.filter(pl.col("reranker") != "none").iter_rows(named=True):
        sweeps.setdefault((row["model"], experiment.reranking_of(row).label), []).append(row)
    for (model, label), sweep in sweeps.items():
        best, alone = max(sweep, key=lambda row: row[accuracy]), top(plain.filter(model=model))
        setting = setting_label(best, experiment)
        if len(sweep) == 1:
            lead = f"The only setting of {label} for {model} is {setting}"
        else:
            tried = f"{len(sweep)} settings of {label} for {model}"
            lead = f"Of {tried}, none is more {quality} in the test than {setting}"
        sentences.append(f"{lead}: {values(best)}, against {values(alone)} for {model} alone.")
    return sentences
