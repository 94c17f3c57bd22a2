"""What a model that learns its history loses without each thing that it uses."""

from typing import Any

import polars as pl

from driftcal.analysis.evidence import Evidence
from driftcal.analysis.scores import Scores, Setting
from driftcal.analysis.statistics import differ_from, mean, over_users
from driftcal.models.base import Ablation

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
# A shorter log is not enough if it loses more than this share of NDCG, significantly or not.
_NEGLIGIBLE = 0.03


def learners(scores: Scores) -> list[Setting]:
    return [setting for setting in scores.evaluated if scores.ablations(setting)]


def table(splits: dict[str, Scores]) -> pl.DataFrame:
    rows = []
    for split, scores in splits.items():
        for setting in learners(scores):
            whole = scores.of_everyone(setting, "ndcg")
            for ablation, values in ({NOTHING: whole} | scores.ablations(setting)).items():
                level, change = over_users([values, values - whole])
                rows.append((setting.model, *ablation, split, *level[:3], *change))
    return pl.DataFrame(rows, SIGNALS, orient="row")


def loses(evidence: Evidence, setting: Setting, ablation: Ablation) -> bool:
    """Whether it is significantly less accurate without that."""
    whole, ablated = evidence.ablated(setting, ablation)
    return mean(ablated) < mean(whole) and bool(differ_from(whole, [ablated])[0])


def windows_needed(evidence: Evidence, setting: Setting) -> int | None:
    """The shortest length from which on a cut log costs nothing to speak of. None for all."""
    needed = None
    cuts = [one for one in evidence.periods[0].ablations(setting) if one.length]
    for cut in sorted(cuts, reverse=True):
        whole, ablated = map(mean, evidence.ablated(setting, cut))
        if ablated < (1 - _NEGLIGIBLE) * whole or loses(evidence, setting, cut):
            break
        needed = cut.length
    return needed
