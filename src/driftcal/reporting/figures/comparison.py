"""A comparison's figures, which show several studies in one set of panels."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.figures import style
from driftcal.reporting.figures.palette import Palette
from driftcal.reporting.figures.plots import AgainstColumn
from driftcal.reporting.figures.reranking import WeightSweep, best_plain_histories
from driftcal.reporting.figures.series import Series
from driftcal.reporting.outline import outline_of
from driftcal.reporting.tables.comparison import SECONDS_PER_DAY

_HISTORY_METRICS = ("miscalibration", "ndcg", "evenness")
#: In inches.
_PANEL_HEIGHT = 2.4


@dataclass
class Comparison:
    """Several studies by name, with their joined tables."""

    experiments: dict[str, Experiment]
    metrics: pl.DataFrame
    summary: pl.DataFrame

    def draw(self, name: str) -> Figure:
        """Return the figure that `outline.comparison_figures` calls so."""
        figure = {"history": self._history_figure, "weights": self._weights_figure}[name]()
        style.legend(figure)
        return figure

    def _history_figure(self) -> Figure:
        """Return the plain models against their history, with a row of panels for each dataset."""
        rows = self.metrics.filter(segment="all", reranker="none").drop_nulls("length")
        metrics = [metric for metric in _HISTORY_METRICS if metric in rows["metric"]]
        models = rows["model"].unique(maintain_order=True).to_list()
        by_dataset = rows.partition_by("dataset")
        figure, grid = style.canvas(len(by_dataset), len(metrics), _PANEL_HEIGHT * len(by_dataset))
        for panels, dataset_rows in zip(grid, by_dataset, strict=True):
            self._draw_dataset(panels, dataset_rows, metrics, models)
        return figure

    def _draw_dataset(
        self, panels: np.ndarray, rows: pl.DataFrame, metrics: list[str], models: list[str]
    ) -> None:
        """Draw the rows of one dataset, in the unit of its smallest window."""
        dataset = rows["dataset"][0]
        experiments = [
            experiment
            for experiment in self.experiments.values()
            if experiment.study.dataset == dataset and experiment.study.windows
        ]
        sizes = [experiment.study.windowing.duration for experiment in experiments]
        smallest = min(sizes, key=lambda size: size.seconds)
        seconds = pl.col("history_days") * SECONDS_PER_DAY
        rows = rows.with_columns(in_units=seconds * smallest.number / smallest.seconds)
        lines = rows.partition_by("study", "model", "history")
        list_lengths = {experiment.study.top_k for experiment in experiments}
        plot = AgainstColumn(
            [self._history_series(line, models) for line in lines],
            metrics,
            partial(shared_axis_label, experiments, k="k" if len(list_lengths) > 1 else None),
            column="in_units",
            x_label=f"History ({smallest.noun}s)",
        )
        for axes, metric in zip(panels, metrics, strict=True):
            if metric in rows["metric"]:
                plot.draw_panel(axes, metric)
                axes.set_title(dataset)
            else:  # This dataset has no categories.
                axes.remove()

    def _history_series(self, rows: pl.DataFrame, models: list[str]) -> Series:
        """Return a line whose colour tells its study, and whose dashes tell its model."""
        first = rows.row(0, named=True)
        study, model = first["study"], first["model"]
        name = f"{study}, {model}"
        line_style = style.series(list(self.experiments).index(study))
        line_style |= style.dashes(models.index(model)) | {"markersize": 2.5}
        history = self.experiments[study].history(first["history"], first["length"])
        if history.prefix:
            name += f", {history.prefix}"
            line_style["markerfacecolor"] = "white"
        return Series(name, line_style, rows)

    def _weights_figure(self) -> Figure:
        """Return each study's figures of weights, as the rows of one."""
        sweeps = [
            (study, WeightSweep(experiment, entry.subject))
            for study, experiment in self.experiments.items()
            for entry in outline_of(experiment).weight_figures
        ]
        figure, grid = style.canvas(len(sweeps), 3, _PANEL_HEIGHT * len(sweeps))
        palette = Palette(*self.experiments.values())
        for panels, (study, sweep) in zip(grid, sweeps, strict=True):
            histories = best_plain_histories(sweep.experiment, self.summary.filter(study=study))
            plot = sweep.plot(self.metrics.filter(study=study), histories, palette)
            for axes, metric in zip(panels, plot.metrics, strict=False):
                plot.draw_panel(axes, metric)
            panels[1].set_title(study)
        return figure


def shared_axis_label(experiments: list[Experiment], metric: str, k: str | None) -> str:
    """Return a metric's label, with its unit only if the studies that have it agree on that."""
    suites = [experiment.metrics for experiment in experiments if metric in experiment.metrics]
    labels = {suite.axis_label(metric, k) for suite in suites}
    return labels.pop() if len(labels) == 1 else f"{suites[0].label(metric, k)} (units differ)"
