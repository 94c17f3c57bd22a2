"""Every kind of figure, by the name under which `reporting.outline` asks for it."""

from collections.abc import Callable

from driftcal.reporting.figures import (
    calibration,
    history,
    paper,
    refresh,
    reranking,
    retraining,
    signals,
    tradeoff,
    workflow,
)
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.study_files import StudyFiles

#: Each is called with the study's files and the figure's subject.
FIGURES: dict[str, Callable[[StudyFiles, str], StudyFigure]] = {
    "calibration": calibration.CalibrationFigure,
    "change": calibration.ChangeFigure,
    "drift": history.DriftFigure,
    "history": history.HistoryFigure,
    "models": reranking.ModelsFigure,
    "paper": paper.paper_figure,
    "ranks": reranking.RanksFigure,
    "refresh": refresh.RefreshFigure,
    "retraining": retraining.RetrainingFigure,
    "segments": calibration.SegmentsFigure,
    "signals": signals.SignalsFigure,
    "tradeoff": tradeoff.TradeoffFigure,
    "weights": reranking.WeightsFigure,
    "workflow": workflow.WorkflowFigure,
}
