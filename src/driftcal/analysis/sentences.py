"""The findings of the protocols that give no verdict, as a few plain sentences."""

from typing import Any

import polars as pl

from driftcal.analysis.wording import histories_phrase, setting_label
from driftcal.experiment.protocol import Protocol

Row = dict[str, Any]


def of_windows(best: pl.DataFrame, protocol: Protocol) -> list[str]:
    sentences, size = [], protocol.study.cut.step
    named = {history.name: history for history in protocol.histories}
    plain = best.filter(pl.col("mean").is_not_null(), segment="all", reranker="none")
    for metric, goal in (("miscalibration", "least miscalibration"), ("ndcg", "highest test NDCG")):
        for row in plain.filter(metric=metric).iter_rows(named=True):
            window = protocol.history(row["history"], row["length"]).phrase(size)
            equals = [named[name] for name in (row["indistinguishable"] or "").split()]
            also = f"; not distinguishable from {histories_phrase(equals, size)}" if equals else ""
            sentences.append(
                f"Best window for {row['model']}, by {goal}: {window} ({row['mean']:.3f}{also})."
            )
    if not sentences:
        return ["No window holds enough data to evaluate."]
    caveat = (
        "Each length has its own test set here. To decide what to deploy, use protocol: forward."
    )
    return [*sentences, caveat]


def of_models(summary: pl.DataFrame, protocol: Protocol) -> list[str]:
    accuracy = protocol.tuning_metric
    rows = summary.filter(pl.col(accuracy).is_not_null())
    if rows.is_empty():
        return ["The log holds too little data to evaluate."]

    def values(row: Row) -> str:
        return ", ".join(
            f"{protocol.metrics.in_sentence(metric)} {row[metric]:.3f}"
            for metric in (accuracy, "hamming", "evenness")
            if row[metric] is not None
        )

    def top(table: pl.DataFrame) -> Row:
        return table.sort(accuracy, descending=True, maintain_order=True).row(0, named=True)

    most = "most precise" if accuracy == "precision" else "most accurate"
    plain = top(rows.filter(reranker="none"))
    sentences = [f"The {most} plain model is {plain['model']}: {values(plain)}."]
    reranked = rows.filter(pl.col("reranker") != "none")
    for (model, _), sweep in reranked.group_by("model", "reranker", maintain_order=True):
        row, alone = top(sweep), top(rows.filter(model=model, reranker="none"))
        sentences.append(
            f"The {most} weight is {setting_label(row, protocol)}: {values(row)}, against "
            f"{values(alone)} for {model} alone."
        )
    return sentences
