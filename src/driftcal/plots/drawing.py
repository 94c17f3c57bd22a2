"""The function that draws each kind of figure."""

from collections.abc import Callable

from matplotlib.figure import Figure

from driftcal.plots import calibration, history, reranking, tradeoff, workflow
from driftcal.plots.catalogue import Entry
from driftcal.plots.material import Material

_DRAWERS: dict[str, Callable[[Material, str], Figure]] = {
    "calibration": calibration.boxes,
    "segments": calibration.by_segment,
    "change": calibration.change,
    "history": history.all_metrics,
    "drift": history.drift,
    "models": reranking.models,
    "weights": reranking.weights,
    "ranks": reranking.ranks,
    "tradeoff": tradeoff.tradeoff,
    "workflow": workflow.rule_graph,
}


def draw(entry: Entry, material: Material) -> Figure:
    return _DRAWERS[entry.kind](material, entry.subject)
