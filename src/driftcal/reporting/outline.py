"""Which tables and figures a study has. That depends on its protocol.

Snakemake needs their names to plan a run, so this module imports nothing that makes them.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.forward import Forward
from driftcal.protocols.in_window import InWindow

_DATA_TABLES = ("dataset.csv", "dataset.tex", "preparation.csv", "samples.csv")
_RESULT_TABLES = ("metrics.csv", "tuning.csv", "best.csv", "significance.csv")
_SUMMARY_TABLES = ("summary.csv", "summary.tex")


class FigureEntry(NamedTuple):
    """One figure that a study has."""

    #: A key of `figures.registry.FIGURES`, such as history or tradeoff.
    kind: str
    #: The model, re-ranker or metric that it is about.
    subject: str = ""

    @property
    def name(self) -> str:
        """The name of its file, without the ending."""
        return f"{self.kind}_{self.subject}" if self.subject else self.kind

    @property
    def reads_trial_results(self) -> bool:
        """Whether it needs the fits' per-user metrics or ranks, which the tables do not hold."""
        return self.kind in ("calibration", "paper", "ranks")


@dataclass
class Outline:
    """The outline of a study that splits the whole log, as Dong et al. do."""

    experiment: Experiment
    #: The heading above the study's findings.
    heading: ClassVar[str] = "Findings"

    @property
    def criterion(self) -> str:
        """The metric by which summaries and figures pick a model's best history."""
        return "ndcg"

    @property
    def tables(self) -> list[str]:
        """The names of the files in the study's folder `tables`."""
        return [*_DATA_TABLES, *_RESULT_TABLES, *_SUMMARY_TABLES]

    @property
    def figures(self) -> list[FigureEntry]:
        """The figures that the study has whatever its key `paper` says."""
        models = filter(self.experiment.compares_ranks, self.experiment.models)
        ranks = [FigureEntry("ranks", model) for model in models]
        return [FigureEntry("models"), *self.weight_figures, *ranks]

    @property
    def weight_figures(self) -> list[FigureEntry]:
        """A figure for each re-ranker that has a weight."""
        grids = self.experiment.study.rerankers.items()
        return [FigureEntry("weights", label) for label, grid in grids if "weight" in grid.axes]

    @property
    def all_figures(self) -> list[FigureEntry]:
        """The figures that the key `paper` lays out, the usual ones, and that of `segments`."""
        paper = self.experiment.study.paper
        laid_out = [FigureEntry("paper", name) for name in paper.figures] if paper else []
        own_segments = [FigureEntry("own_segments")] if self.experiment.study.segments else []
        return [*laid_out, *self.figures, *own_segments]


class InWindowOutline(Outline):
    """The outline of a study that splits each window length by itself, as Lin et al. do."""

    @property
    def criterion(self) -> str:
        return "miscalibration" if self.experiment.has_categories else "ndcg"

    @property
    def figures(self) -> list[FigureEntry]:
        kinds = ["change"]
        if self.experiment.has_categories:
            kinds = ["calibration", "segments", "change"]
        by_model = [FigureEntry(kind, model) for kind in kinds for model in self.experiment.models]
        return [*by_model, FigureEntry("history"), *self.weight_figures, FigureEntry("workflow")]


class ForwardOutline(Outline):
    """The outline of a study that tests on the future, and ends in a verdict."""

    heading = "Verdict"

    @property
    def tables(self) -> list[str]:
        tables = [*super().tables, "periods.csv"]
        if self.experiment.has_categories:
            tables.append("drift.csv")
        if self.experiment.models_that_learn_history:
            tables.append("signals.csv")
        if self.experiment.forward_options.retraining:
            tables.append("retraining.csv")
        if self.experiment.forward_options.refresh:
            tables.append("refresh.csv")
        tables += ["folds.csv", "pooled.csv", "decision.csv", "most_shown.csv", "examples.csv"]
        return [*tables, "verdict.json"]

    @property
    def figures(self) -> list[FigureEntry]:
        experiment = self.experiment
        figures = [FigureEntry("history")]
        for metric in ("miscalibration", "evenness"):
            if metric in experiment.metrics:
                figures.append(FigureEntry("tradeoff", metric))
        if experiment.forward_options.refresh:
            figures.append(FigureEntry("refresh"))
        figures += [FigureEntry("signals", model) for model in experiment.models_that_learn_history]
        if experiment.forward_options.retraining:
            figures.append(FigureEntry("retraining"))
        if experiment.has_categories:
            figures.append(FigureEntry("drift"))
        return [*figures, *self.weight_figures]


def outline_of(experiment: Experiment) -> Outline:
    """Return the outline that goes with the study's protocol."""
    if isinstance(experiment.protocol, Forward):
        return ForwardOutline(experiment)
    if isinstance(experiment.protocol, InWindow):
        return InWindowOutline(experiment)
    return Outline(experiment)


def comparison_figures(experiments: dict[str, Experiment]) -> list[str]:
    """Return the names of the figures that show several studies together."""
    names = []
    if any(experiment.study.windows for experiment in experiments.values()):
        names.append("history")
    if any(outline_of(experiment).weight_figures for experiment in experiments.values()):
        names.append("weights")
    return names
