"""What every kind of figure has, and how such figures are saved."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from driftcal.config.root import Figures
from driftcal.evaluation.experiment import Experiment
from driftcal.files import write_json
from driftcal.reporting.figures import style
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


def save_with_captions(
    figures: Sequence[CaptionedFigure],
    settings: Figures | None,
    png_paths: list[Path],
    pdf_paths: list[Path],
    captions_path: Path,
) -> list[str]:
    """Save each figure as PNG and PDF, and all captions as JSON. Return the captions."""
    with style.applied(settings) as warnings:
        for figure, png_path, pdf_path in zip(figures, png_paths, pdf_paths, strict=True):
            style.save(figure.draw(), [png_path, pdf_path])
    captions = [figure.caption() for figure in figures]
    write_json(captions_path, {"captions": captions, "warnings": warnings})
    return captions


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
