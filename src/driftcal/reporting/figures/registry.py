"""Every kind of figure, by the name under which `reporting.outline` asks for it."""

from collections.abc import Callable

from driftcal.reporting.figures import (
    calibration,
    history,
    paper,
    refresh,
    reranking,
    retraining,
    segments,
    signals,
    tradeoff,
    workflow,
)
from driftcal.reporting.figures.base import CaptionedFigure
from driftcal.reporting.study_files import StudyFiles

#: Each is called with the study's files and the figure's subject.
FIGURES: dict[str, Callable[[StudyFiles, str], CaptionedFigure]] = {
    "calibration": calibration.CalibrationFigure,
    "change": calibration.ChangeFigure,
    "drift": history.DriftFigure,
    "history": history.HistoryFigure,
    "models": reranking.ModelsFigure,
    "own_segments": segments.OwnSegmentsFigure,
    "paper": paper.of_study,
    "ranks": reranking.RanksFigure,
    "refresh": refresh.RefreshFigure,
    "retraining": retraining.RetrainingFigure,
    "segments": segments.SegmentsFigure,
    "signals": signals.SignalsFigure,
    "tradeoff": tradeoff.TradeoffFigure,
    "weights": reranking.WeightsFigure,
    "workflow": workflow.WorkflowFigure,
}
