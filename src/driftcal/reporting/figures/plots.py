"""The plots that figures are made of, for the screen and for print.

A plot has a panel for each metric. The plots differ in what the metric is drawn against. A figure
chooses the series, the metrics, their names and the size, and leaves the drawing to its plot.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from driftcal.reporting.figures import marks, style
from driftcal.reporting.figures.history_axis import HistoryAxis
from driftcal.reporting.figures.series import Series


@dataclass
class Plot(ABC):
    series: list[Series]
    metrics: list[str]
    #: Returns the label of a metric's axis.
    axis_label: Callable[[str], str]
    #: Whether the vertical axis has names, which only the panels on the left show.
    has_names_on_y_axis: ClassVar[bool] = False

    def draw(self, panel_height: float) -> Figure:
        return draw_plots({"": self}, panel_height)

    @abstractmethod
    def draw_panel(self, axes: Axes, metric: str) -> None:
        """Draw one metric of every series, and label the panel's axes."""


def draw_plots(
    plots: Mapping[str, Plot], panel_height: float, width: float = style.WIDTH, max_columns: int = 3
) -> Figure:
    """Return a figure of the plots' panels, under the plots' titles. Sizes are in inches.

    Each plot starts a new row, unless all are single panels that can stand side by side.
    """
    groups = [[(title, plot, metric) for metric in plot.metrics] for title, plot in plots.items()]
    if all(len(plot.metrics) == 1 and not plot.has_names_on_y_axis for plot in plots.values()):
        groups = [[panel for group in groups for panel in group]]
    groups = groups or [[]]  # An empty panel says that there is nothing to show.
    most_panels = max(1, *map(len, groups))
    group_rows = math.ceil(most_panels / max(max_columns, 1))
    rows = group_rows * len(groups)
    figure, grid = style.canvas(
        rows, math.ceil(most_panels / group_rows), rows * panel_height, width
    )
    for group, places in zip(groups, grid.reshape(len(groups), -1), strict=True):
        for axes, (title, plot, metric) in zip(places, group, strict=False):
            plot.draw_panel(axes, metric)
            axes.set_title(title)
        for unused in places[max(len(group), 1) :]:
            unused.remove()
    style.legend(figure)
    return figure


def _put_names_on_y_axis(axes: Axes, names: list[str]) -> None:
    """Put the names on the vertical axis, from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)


@dataclass
class SideBySide(Plot):
    """Each series is one setting, whose mean and interval get a line of their own."""

    max_ticks: int
    has_names_on_y_axis = True

    def draw_panel(self, axes: Axes, metric: str) -> None:
        for line, series in enumerate(self.series):
            rows = series.rows.filter(metric=metric)
            marks.dots(axes, np.full(len(rows), line), rows, series.style)
        _put_names_on_y_axis(axes, [series.name for series in self.series])
        axes.set_xlabel(self.axis_label(metric))
        axes.xaxis.set_major_locator(MaxNLocator(self.max_ticks))


@dataclass
class BySegment(Plot):
    """Each segment has a line, near which each series has its mean and interval."""

    #: The segments to show, with their names on the axis.
    segments: dict[str, str]
    has_names_on_y_axis = True

    @property
    def height(self) -> float:
        """The height that a panel needs, in inches."""
        return 0.8 + max(len(self.segments), 2) * (0.12 + 0.07 * len(self.series))

    def draw_panel(self, axes: Axes, metric: str) -> None:
        lines = {segment: line for line, segment in enumerate(self.segments)}
        offsets = np.linspace(-0.5, 0.5, len(self.series) + 2)[1:-1]
        for series, offset in zip(self.series, offsets, strict=True):
            rows = series.rows.filter(pl.col("segment").is_in(list(lines)), metric=metric)
            y = [lines[segment] + offset for segment in rows["segment"]]
            marks.dots(axes, y, rows, series.style | {"label": series.name})
        _put_names_on_y_axis(axes, list(self.segments.values()))
        axes.set_xlabel(self.axis_label(metric))
        axes.xaxis.set_major_locator(MaxNLocator(4))


@dataclass
class AgainstHistory(Plot):
    """Each series is one setting, at every history."""

    axis: HistoryAxis
    #: In place of the axis' own label.
    x_label: str | None = None

    def draw_panel(self, axes: Axes, metric: str) -> None:
        for series in self.series:
            rows = series.rows.filter(metric=metric)
            self.axis.plot(axes, rows, series.style, series.name, series.starred.get(metric))
        self.axis.format(axes)
        if self.x_label is not None:
            axes.set_xlabel(self.x_label)
        axes.set_ylabel(self.axis_label(metric))


@dataclass
class AgainstColumn(Plot):
    """Each series is a curve over a column of its rows, such as a re-ranker's weight."""

    column: str
    x_label: str
    #: The text at each of the column's values, if the axis is to have no other ticks.
    ticks: dict[float, str] = field(default_factory=dict)
    is_logarithmic: bool = False
    #: Settings that do not depend on the column.
    horizontal_lines: list[Series] = field(default_factory=list)

    def draw_panel(self, axes: Axes, metric: str) -> None:
        for series in self.series:
            rows = series.rows.filter(metric=metric)
            marks.curve(axes, rows[self.column], rows, series.style, series.name)
        for series in self.horizontal_lines:
            marks.horizontal_line(
                axes, series.rows.filter(metric=metric), series.style, series.name
            )
        if self.is_logarithmic:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        if self.ticks:
            axes.set_xticks(list(self.ticks), list(self.ticks.values()))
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
