"""What every kind of figure has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from matplotlib.figure import Figure

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.figures.palette import Palette
from driftcal.reporting.study_files import StudyFiles


class CaptionedFigure(ABC):
    """A figure that draws itself and writes its caption."""

    @abstractmethod
    def draw(self) -> Figure:
        """Return the figure, drawn from finished files."""

    @abstractmethod
    def caption(self) -> str:
        """Return the caption in plain text, without any sentence that would not hold here."""


@dataclass
class StudyFigure(CaptionedFigure):
    """One of the usual figures of a study."""

    files: StudyFiles
    #: What the figure is about, if a study has several of its kind: a model, re-ranker or metric.
    subject: str = ""

    @property
    def experiment(self) -> Experiment:
        return self.files.experiment

    @property
    def palette(self) -> Palette:
        return Palette(self.experiment)
