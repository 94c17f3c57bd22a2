"""Every kind of figure: what draws it, and what writes its caption."""

from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import Figure

from driftcal.reporting.figures import (
    calibration,
    captions,
    history,
    paper as printed,
    reranking,
    retraining,
    signals,
    tradeoff,
    workflow,
)
from driftcal.reporting.study_files import StudyFiles


class Kind(NamedTuple):
    """Both functions get the model, re-ranker or metric that the figure is about."""

    draw: Callable[[StudyFiles, str], Figure]
    caption_of: Callable[[StudyFiles, str], str]


KINDS = {
    "paper": Kind(
        lambda files, name: printed.of(files, name).draw(),
        lambda files, name: printed.of(files, name).caption(),
    ),
    "calibration": Kind(calibration.boxes, captions.boxes),
    "segments": Kind(calibration.by_segment, captions.by_segment),
    "change": Kind(calibration.change, captions.change),
    "history": Kind(history.all_metrics, captions.by_history),
    "models": Kind(reranking.models, captions.models),
    "weights": Kind(reranking.weights, captions.weights),
    "ranks": Kind(reranking.ranks, captions.ranks),
    "tradeoff": Kind(tradeoff.tradeoff, captions.tradeoff),
    "signals": Kind(signals.signals, captions.signals),
    "retraining": Kind(retraining.by_age, captions.by_age),
    "drift": Kind(history.drift, captions.drift),
    "workflow": Kind(workflow.rule_graph, captions.rule_graph),
}
