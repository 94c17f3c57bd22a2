"""Every kind of figure: what draws it, and its caption."""

from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import Figure

from driftcal.plots import (
    calibration,
    history,
    printed,
    reranking,
    retraining,
    signals,
    tradeoff,
    workflow,
)
from driftcal.plots.study_files import StudyFiles


class Kind(NamedTuple):
    draw: Callable[[StudyFiles, str], Figure]
    #: With {subject} for what the figure is about, or a function like `draw`.
    caption: str | Callable[[StudyFiles, str], str]

    def caption_of(self, files: StudyFiles, subject: str) -> str:
        if isinstance(self.caption, str):
            return self.caption.format(subject=subject)
        return self.caption(files, subject)


KINDS = {
    "paper": Kind(
        lambda files, name: printed.of(files, name).draw(),
        lambda files, name: printed.of(files, name).caption(),
    ),
    "calibration": Kind(
        calibration.boxes,
        "Miscalibration of {subject} at each window length. Boxes hold the middle half of users, "
        "whiskers reach 1.5 times as far again, and the line joins the means. Beside it, NDCG "
        "with 95% intervals. A star marks the best length.",
    ),
    "segments": Kind(
        calibration.by_segment,
        "Mean miscalibration of {subject} for each third of users, by their number of "
        "interactions and by the entropy of their categories. A star marks each third's best "
        "length.",
    ),
    "change": Kind(
        calibration.change,
        "The relative change in the metrics of {subject} from each window length to the next. "
        "Where changes are large, the scale is logarithmic beyond 10%.",
    ),
    "history": Kind(
        history.all_metrics,
        "Each metric of the plain models against the history they are trained on, with 95% "
        "intervals. A star marks each model's best history, which a forward study chooses on "
        "validation.",
    ),
    "models": Kind(reranking.models, "Each model and re-ranker setting, with 95% intervals."),
    "weights": Kind(
        reranking.weights,
        "The effect of the weight of {subject}, with 95% intervals. A line starts at weight 0, "
        "and each model is at the verdict's history, or else at its best.",
    ),
    "ranks": Kind(
        reranking.ranks,
        "Forward against backward rank under {subject}, for the items at the 10th, 50th and 99th "
        "percentile of degree. Each point is a user who has not seen the item.",
    ),
    "tradeoff": Kind(
        tradeoff.tradeoff,
        "Test NDCG against {subject} for every setting. The line joins the settings that no other "
        "beats on both. The verdict is chosen on validation, so it need not lie on that line.",
    ),
    "signals": Kind(
        signals.signals,
        "On the left, what {subject} loses when it is fitted without one kind of signal, or with "
        "the ages of all rows taken out. On the right, its accuracy when only the end of the log "
        "is kept. Both have 95% intervals.",
    ),
    "retraining": Kind(
        retraining.by_age,
        "The recommended setting in the test period, when its lists were made so long before it, "
        "with 95% intervals. The users and what they went on to choose stay the same.",
    ),
    "drift": Kind(
        history.drift,
        "How far the categories that users consumed in the test period are from their profiles of "
        "each length, with 95% intervals. A clear minimum before all history means that tastes "
        "drift.",
    ),
    "workflow": Kind(
        workflow.rule_graph,
        "The workflow's rules, and the number of jobs that each has in this study.",
    ),
}
