"""A study's findings as a few plain sentences."""

from typing import Any

import polars as pl

from driftcal.analysis.wording import (
    histories_phrase,
    history_phrase,
    listed,
    metric_name,
    setting_label,
)
from driftcal.config.studies import Study
from driftcal.protocols.task import History

Json = dict[str, Any]

_NOTES = {
    "history_makes_no_difference": "History makes no measurable difference: no shorter setting "
    "beats all history on validation.",
    "all_history_wins": "More history is better: every shorter setting is less accurate than all "
    "history on validation.",
    "popularity_wins": "Popularity wins: it is the recommended model, or the most accurate plain "
    "one on validation.",
    "trending_keeps_up": "On all history, the trending re-ranker makes a model as accurate as a "
    "short history does, so the gain may come from item trends and you need not discard data.",
    "shortest_tried": "That history is the shortest of its kind tried: a shorter one, or a smaller "
    "windows.size, may do better.",
    "longest_tried": "That history is the longest of its kind tried: a longer one may do better.",
}


def of_verdict(verdict: Json, study: Study) -> list[str]:
    if verdict["status"] != "ok":
        return [
            f"Too few users to tell: {verdict['validation_users']:,} can be evaluated in the "
            f"validation period and {verdict['users']:,} in the test period, and each needs "
            f"{study.min_users}. Nothing is recommended.",
            "Try a larger windows.size or horizon, or protocol: in_window with anchor: user.",
        ]
    chosen, baseline = verdict["recommended"], verdict["baseline"]
    sentences = [_advice(chosen), _against_baseline(verdict, study.top_k)]
    is_promised = chosen["valid_ndcg"] > baseline["valid_ndcg"]
    if is_promised and chosen["ndcg"] is not None and chosen["ndcg"] < baseline["ndcg"]:
        sentences.append("The gain in accuracy on validation did not hold in the test period.")
    effect = verdict["history_effect"]
    if effect and effect["ndcg"]["mean"] is not None:
        changes = [
            f"{_name(metric, study.top_k)} by {_change(effect[metric])}"
            for metric in ("ndcg", "miscalibration")
            if effect[metric] and effect[metric]["mean"] is not None
        ]
        sentences.append(
            "History alone, with the same model and re-ranker against all history, changes "
            f"{listed(changes)}."
        )
    if equals := [History(one["history"], one["length"]) for one in verdict["equally_good"]]:
        sentences.append(f"As accurate on validation: {histories_phrase(equals, study.cut.step)}.")
    sentences += [_by_segment(verdict["segments"], chosen), *_by_fold(verdict)]
    notes = verdict["notes"]
    if {"shortest_tried", "longest_tried"} <= set(notes):
        only = "That history is the only one of its kind tried: another length may do better."
        return [*sentences, *(_NOTES[n] for n in notes if not n.endswith("_tried")), only]
    return sentences + [_NOTES[note] for note in notes]


def _name(metric: str, k: int) -> str:
    return metric_name(metric, k) if metric == "ndcg" else metric


def _advice(chosen: Json) -> str:
    data = (
        chosen["label"] if chosen["history"] != "decay" else f"all history with {chosen['label']}"
    )
    if chosen["reranker"] == "none":
        return f"Train {chosen['model']} on {data}, with no re-ranker."
    profile = f" and profile: {chosen['profile']}" if chosen["profile"] else ""
    return (
        f"Train {chosen['model']} on {data}, and re-rank with {chosen['reranker']} at weight "
        f"{chosen['weight']:g}{profile}."
    )


def _change(gap: Json) -> str:
    interval = "" if gap["ci_low"] is None else f" [{gap['ci_low']:+.3f}, {gap['ci_high']:+.3f}]"
    return f"{gap['mean']:+.3f}{interval}"


def _against_baseline(verdict: Json, k: int) -> str:
    chosen, baseline = verdict["recommended"], verdict["baseline"]
    if chosen["ndcg"] is None:
        return "It could not be tested: that history holds no rows before the test period."
    metrics = [m for m in ("ndcg", "miscalibration", "evenness") if chosen[m] is not None]
    tested = f"On the {verdict['users']:,} users of the test period"
    if chosen == baseline:
        values = [f"{_name(metric, k)} is {chosen[metric]:.3f}" for metric in metrics]
        return f"That is the baseline. {tested}, {listed(values)}."
    moves = [
        f"{_name(metric, k)} goes from {baseline[metric]:.3f} to {chosen[metric]:.3f} "
        f"({_change(verdict['differences'][metric])})"
        for metric in metrics
    ]
    return (
        f"{tested}, against the baseline of {baseline['model']} on all history, {listed(moves)}. "
        "Brackets are 95% intervals."
    )


def _by_segment(segments: dict[str, Json], chosen: Json) -> str:
    by_history: dict[str, list[str]] = {}
    for name, brief in segments.items():
        by_history.setdefault(brief.get("label", "too few users to tell"), []).append(name)
    if list(by_history) == [chosen["label"]]:
        return "Every segment of users does best with that history too."
    parts = [f"{label} for {listed(names)}" for label, names in by_history.items()]
    return f"Best history by segment: {'; '.join(parts)}."


def _by_fold(verdict: Json) -> list[str]:
    if not verdict["folds"]:
        return ["With one fold this rests on a single period: set folds to check earlier ones."]
    chose = "; ".join(
        f"fold {brief['fold']} "
        + (f"chose {brief['label']}" if "label" in brief else "had too few users")
        for brief in verdict["folds"]
    )
    lead = {True: "agree", False: "do not all agree", None: "cannot tell"}[verdict["folds_agree"]]
    return [f"The earlier folds {lead}: {chose}."]


def of_windows(best: pl.DataFrame, study: Study) -> list[str]:
    sentences, size = [], study.cut.step
    plain = best.filter(pl.col("mean").is_not_null(), segment="all", reranker="none")
    for metric, goal in (("miscalibration", "least miscalibration"), ("ndcg", "highest test NDCG")):
        for row in plain.filter(metric=metric).iter_rows(named=True):
            window = history_phrase(History(row["history"], row["length"]), size)
            equals = [History.named(name) for name in (row["indistinguishable"] or "").split()]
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


def of_random(summary: pl.DataFrame, study: Study) -> list[str]:
    rows = summary.filter(pl.col("precision").is_not_null())
    if rows.is_empty():
        return ["The log holds too little data to evaluate."]

    def values(row: Json) -> str:
        return ", ".join(
            f"{metric_name(metric, study.top_k).lower()} {row[metric]:.3f}"
            for metric in ("precision", "hamming", "evenness")
            if row[metric] is not None
        )

    def top(table: pl.DataFrame) -> Json:
        return table.sort("precision", descending=True, maintain_order=True).row(0, named=True)

    plain = top(rows.filter(reranker="none"))
    sentences = [f"The most precise plain model is {plain['model']}: {values(plain)}."]
    reranked = rows.filter(pl.col("reranker") != "none")
    for (model, _), sweep in reranked.group_by("model", "reranker", maintain_order=True):
        row, alone = top(sweep), top(rows.filter(model=model, reranker="none"))
        sentences.append(
            f"The most precise weight is {setting_label(row)}: {values(row)}, against "
            f"{values(alone)} for {model} alone."
        )
    return sentences
