"""The four plots that figures are made of, for the screen and for print.

A plot has a panel for each metric. The four differ in what the metric is drawn against. A figure
chooses the series, the metrics, their names and the size, and leaves the drawing to its plot.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftcal.reporting.figures import marks, style
from driftcal.reporting.figures.history_axis import HistoryAxis
from driftcal.reporting.figures.series import Series


@dataclass
class Plot(ABC):
    series: list[Series]
    metrics: list[str]
    #: Returns the label of a metric's axis.
    axis_label: Callable[[str], str]

    def draw(self, panel_height: float, width: float = style.WIDTH, max_columns: int = 3) -> Figure:
        """Return a figure of all panels, in as few rows as they fit. Sizes are in inches."""
        panels = max(len(self.metrics), 1)  # An empty panel says that there is nothing to show.
        rows = math.ceil(panels / max(max_columns, 1))
        figure, grid = style.canvas(rows, math.ceil(panels / rows), rows * panel_height, width)
        for axes, metric in zip(grid.flat, self.metrics, strict=False):
            self.draw_panel(axes, metric)
        for unused in grid.flat[panels:]:
            unused.remove()
        style.legend(figure)
        return figure

    @abstractmethod
    def draw_panel(self, axes: Axes, metric: str) -> None:
        """Draw one metric of every series, and label the panel's axes."""


@dataclass
class SideBySide(Plot):
    """Each series is one setting, whose mean and interval get a line of their own."""

    max_ticks: int

    def draw_panel(self, axes: Axes, metric: str) -> None:
        for line, series in enumerate(self.series):
            rows = series.rows.filter(metric=metric)
            marks.dots(axes, np.full(len(rows), line), rows, series.style)
        axes.set_yticks(range(len(self.series)), [series.name for series in self.series])
        axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
        axes.set(xlabel=self.axis_label(metric), ylim=(len(self.series) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(self.max_ticks))


@dataclass
class AgainstHistory(Plot):
    """Each series is one setting, at every history."""

    axis: HistoryAxis

    def draw_panel(self, axes: Axes, metric: str) -> None:
        for series in self.series:
            rows = series.rows.filter(metric=metric)
            self.axis.plot(axes, rows, series.style, series.name, series.starred.get(metric))
        self.axis.format(axes)
        axes.set_ylabel(self.axis_label(metric))


@dataclass
class AgainstColumn(Plot):
    """Each series is a curve over a column of its rows, such as a re-ranker's weight."""

    column: str
    x_label: str

    def draw_panel(self, axes: Axes, metric: str) -> None:
        for series in self.series:
            rows = series.rows.filter(metric=metric)
            marks.curve(axes, rows[self.column], rows, series.style, series.name)
        axes.set(xlabel=self.x_label, ylabel=self.axis_label(metric))


@dataclass
class AgainstMetric(Plot):
    """Each setting is a mark in the plane of two metrics. A series' style may join its marks."""

    x_metric: str
    #: In a narrow panel, matplotlib's usual number of ticks would run together.
    max_ticks: int | None = None

    def draw_panel(self, axes: Axes, metric: str) -> None:
        for series in self.series:
            rows = series.rows.filter(metric=metric)
            x = series.rows.filter(metric=self.x_metric)["mean"].to_numpy()
            y = rows["mean"].to_numpy()
            if np.isnan(x + y).all():
                continue
            # Where a line starts at the plain model, that point does not get a re-ranker's mark.
            is_reranked = (rows["reranker"] != "none").to_list()
            marked = is_reranked if any(is_reranked) else None
            axes.plot(x, y, label=series.name, markevery=marked, linewidth=1, **series.style)
        axes.set(xlabel=self.axis_label(self.x_metric), ylabel=self.axis_label(metric))
        if self.max_ticks:
            axes.xaxis.set_major_locator(MaxNLocator(self.max_ticks))
