"""What a model that learns its history loses without each thing that it uses."""

from typing import Any

import polars as pl

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.models.base import Ablation
from driftcal.stats.statistics import differ_from, mean, over_users
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.result import Loss

TIME, NOTHING = Ablation("time"), Ablation("nothing")
SIGNALS: dict[str, Any] = {
    **dict.fromkeys(("model", "without"), pl.String),
    "length": pl.Float64,
    "split": pl.String,
    **dict.fromkeys(
        ("ndcg", "ci_low", "ci_high", "change", "change_low", "change_high"), pl.Float64
    ),
    "users": pl.Int64,
}
#: A change of NDCG by at most this share is too small to act on.
NEGLIGIBLE = 0.03


def learners(scores: SplitResults) -> list[Setting]:
    return [setting for setting in scores.evaluated if scores.ablations(setting)]


def table(splits: dict[str, SplitResults]) -> pl.DataFrame:
    rows = []
    for split, scores in splits.items():
        for setting in learners(scores):
            whole = scores.of_everyone(setting, "ndcg")
            for ablation, values in ({NOTHING: whole} | scores.ablations(setting)).items():
                level, change = over_users([values, values - whole])
                rows.append((setting.model, *ablation, split, *level[:3], *change))
    return pl.DataFrame(rows, SIGNALS, orient="row")


def loss(evidence: Evidence, setting: Setting, ablation: Ablation) -> Loss:
    """Return what the setting loses without that, and whether the paired test is significant."""
    whole, ablated = evidence.ablated(setting, ablation)
    differs = bool(differ_from(whole, [ablated])[0])
    before, after = mean(whole), mean(ablated)
    return Loss(
        share=1 - after / before if before else 0,
        is_significant=differs and after < before,
        is_significant_gain=differs and after > before,
    )


def windows_needed(loss_by_length: dict[int, Loss]) -> int | None:
    """Return the shortest length from which on no cut log loses significantly or much, if any."""
    needed = None
    for length in sorted(loss_by_length, reverse=True):
        if loss_by_length[length].share > NEGLIGIBLE or loss_by_length[length].is_significant:
            break
        needed = length
    return needed
