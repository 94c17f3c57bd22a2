"""Which figures a study has, with their captions. It loads no plotting library."""

from pathlib import Path
from typing import NamedTuple

from driftcal.config.studies import Study

PAGE = Path(__file__).with_name("report.html")

_CAPTIONS = {
    "calibration": (
        "Miscalibration of {subject} at each window length. Boxes hold the middle half of users, "
        "whiskers reach 1.5 times as far again, and the line joins the means. Beside it, NDCG "
        "with 95% intervals. A star marks the best length."
    ),
    "segments": (
        "Mean miscalibration of {subject} for each third of users, by their number of "
        "interactions and by the entropy of their categories. A star marks each third's best "
        "length."
    ),
    "change": (
        "The relative change in the metrics of {subject} from each window length to the next. "
        "Where changes are large, the scale is logarithmic beyond 10%."
    ),
    "history": (
        "Each metric of the plain models against the history they are trained on, with 95% "
        "intervals. A star marks each model's best history, which a forward study chooses on "
        "validation."
    ),
    "models": ("Each model and re-ranker setting, with 95% intervals."),
    "weights": (
        "The effect of the weight of {subject}, with 95% intervals. Weight 0 is the plain model, "
        "and each model is at its best history."
    ),
    "ranks": (
        "Forward against backward rank under {subject}, for the items at the 10th, 50th and 99th "
        "percentile of degree. Each point is a user who has not seen the item."
    ),
    "tradeoff": (
        "Test NDCG against {subject} for every setting. The line joins the settings that no other "
        "beats on both. The verdict is chosen on validation, so it need not lie on that line."
    ),
    "drift": (
        "How far the categories that users consumed in the test period are from their profiles of "
        "each length, with 95% intervals. A clear minimum before all history means that tastes "
        "drift."
    ),
    "workflow": "The workflow's rules, and the number of jobs that each has in this study.",
}


class Entry(NamedTuple):
    kind: str
    #: The model, re-ranker or metric that it is about.
    subject: str = ""

    @property
    def name(self) -> str:
        return "_".join(filter(None, self))

    @property
    def caption(self) -> str:
        return _CAPTIONS[self.kind].format(subject=self.subject)


def ranked_models(study: Study) -> list[str]:
    """The models that get Dong et al.'s scatter of ranks."""
    return [
        model
        for model in study.models
        if study.protocol == "random"
        and any(sweep["type"] == "twra" for sweep in study.sweeps_of(model).values())
    ]


def of_study(study: Study, has_categories: bool) -> list[Entry]:
    weights = [Entry("weights", label) for label in study.rerankers]
    if study.protocol == "random":
        return [Entry("models"), *weights, *(Entry("ranks", m) for m in ranked_models(study))]
    if study.protocol == "forward":
        costs = ["miscalibration", "evenness"] if has_categories else ["evenness"]
        drift = [Entry("drift")] if has_categories else []
        return [Entry("history"), *(Entry("tradeoff", cost) for cost in costs), *drift, *weights]
    kinds = ["calibration", "segments", "change"] if has_categories else ["change"]
    by_model = [Entry(kind, model) for kind in kinds for model in study.models]
    return [*by_model, Entry("history"), *weights, Entry("workflow")]


def of_comparison(studies: dict[str, Study]) -> list[str]:
    applies = {
        "history": any(study.windows for study in studies.values()),
        "weights": any(study.rerankers for study in studies.values()),
    }
    return [name for name, holds in applies.items() if holds]
