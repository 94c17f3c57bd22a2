"""Accuracy against what it costs, for every setting."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftcal.reporting.figures import style
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.caption_phrases import paragraph, where_measured
from driftcal.reporting.figures.plots import AgainstMetric
from driftcal.reporting.figures.series import Series
from driftcal.reporting.wording import reranker_label, setting_label

#: The most settings on the frontier that get a number, and a line in the key beside the plot.
_MAX_NUMBERED = 7
#: By role in the verdict. One setting may have several, so each mark leaves the others visible.
_MARKS: dict[str, style.Style] = {
    "baseline": style.STAR | {"marker": "X", "markersize": 9, "color": "white"},
    "simple rule": style.STAR | {"marker": "D", "markersize": 11, "markerfacecolor": "none"},
    "recommended": style.STAR | {"markersize": 15, "color": "#F0E442"},
}


def pareto_frontier(settings: pl.DataFrame, cost: str, lower_is_better: bool) -> pl.DataFrame:
    """Return the settings that no other beats in both NDCG and `cost`, from the least cost up."""
    ordered = settings.sort(cost, "ndcg", descending=[not lower_is_better, True])
    best_at_less_cost = pl.col("ndcg").cum_max().shift(fill_value=-1)
    return ordered.filter(pl.col("ndcg") > best_at_less_cost)


class TradeoffFigure(StudyFigure):
    """NDCG against the metric that is its subject, with the frontier and the verdict marked."""

    def draw(self) -> Figure:
        figure, grid = style.canvas(1, 2, height=3.4, width_ratios=(5, 2))
        axes, key_axes = grid[0]
        plot = AgainstMetric(self._series(), ["ndcg"], self.files.axis_label, self.subject)
        plot.draw_panel(axes, "ndcg")
        axes.set_xlabel(self.files.axis_label_with_direction(self.subject))
        key_axes.set_axis_off()
        self._draw_frontier(axes, key_axes)
        self._mark_verdict(axes)
        if recommended := self.files.recommended:
            setting = setting_label(vars(recommended), self.experiment)
            figure.suptitle(f"Recommended: {setting}; {recommended.label}", size="medium")
        style.legend(figure)
        return figure

    def _series(self) -> list[Series]:
        """Return a series for each model and re-ranker, with all its settings and histories."""
        study, palette = self.experiment.study, self.palette
        labels = {
            reranking.reranker_key.reranker: reranking.label
            for model in study.models
            for reranking in self.experiment.rerankings(model)
        }
        metrics = self.files.metrics.filter(segment="all")
        metrics = metrics.with_columns(pl.col("reranker").replace(labels))
        series = []
        for (model, reranker), rows in metrics.group_by("model", "reranker", maintain_order=True):
            name = model if reranker == "none" else f"{model} + {reranker}"
            series.append(Series(name, palette.point(model, reranker), rows))
        return series

    def _draw_frontier(self, axes: Axes, key_axes: Axes) -> None:
        """Draw the frontier, number a few settings that are spread along it, and name those."""
        cost = self.subject
        settings = self.files.means_by_setting.drop_nulls(["ndcg", cost])
        if settings.is_empty():
            return
        frontier = pareto_frontier(settings, cost, self.experiment.metrics[cost].lower_is_better)
        costs = frontier[cost].to_numpy()
        axes.plot(
            costs, frontier["ndcg"], label="frontier", color=style.GREY, linewidth=1, zorder=0.9
        )
        evenly_spaced = np.linspace(costs[0], costs[-1], _MAX_NUMBERED)
        nearest = np.unique(np.abs(costs - evenly_spaced[:, None]).argmin(axis=1))
        key = ["On the frontier:"]
        for number, row in enumerate(frontier[nearest].iter_rows(named=True), 1):
            axes.annotate(
                str(number),
                (row[cost], row["ndcg"]),
                xytext=(0, 7),
                textcoords="offset points",
                ha="center",
                size="small",
                zorder=6,
            )
            history = self.experiment.history(row["history"], row["length"])
            history_label = history.label(self.experiment.study.window_size)
            key.append(f"{number}  {row['model']}, {history_label}")
            if reranker := reranker_label(row, self.experiment):
                key.append(f"    {reranker}")
        axes.margins(y=0.1)  # The numbers need room above the highest mark.
        key_axes.text(
            0, 1, "\n".join(key), va="top", size="x-small", linespacing=1.4, in_layout=False
        )

    def _mark_verdict(self, axes: Axes) -> None:
        for role, setting in self.files.verdict.roles.items():
            cost = setting.value(self.subject)
            if cost is not None and setting.ndcg is not None:
                axes.plot(cost, setting.ndcg, label=role, **_MARKS[role])

    def caption(self) -> str:
        off_the_line = (
            "The recommended setting was chosen on validation, so it need not lie on that line."
        )
        return paragraph(
            f"NDCG against {self.subject} {where_measured(self.experiment)}, for every setting "
            "that has both.",
            "The line joins the settings that no other beats on one without losing on the other.",
            off_the_line if self.files.recommended else "",
        )
