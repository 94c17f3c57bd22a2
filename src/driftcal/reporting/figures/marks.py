"""Means with their intervals, from rows that have the columns `mean`, `ci_low` and `ci_high`."""

import math
from collections.abc import Iterable

import polars as pl
from matplotlib.axes import Axes

from driftcal.reporting.figures.style import Style

#: A line with more points than this has markers on only some of them.
_MAX_MARKERS = 25


def curve(axes: Axes, x: Iterable[float], rows: pl.DataFrame, style: Style, name: str = "") -> None:
    """Draw the means as a line with a band, or a single one as a point with a bar."""
    points = rows.with_columns(x=pl.Series(x, dtype=pl.Float64)).drop_nulls("x").sort("x")
    known = points.filter(pl.col("mean").is_not_nan())
    if known.is_empty():
        return
    step = math.ceil(len(points) / _MAX_MARKERS)
    axes.plot(known["x"], known["mean"], label=name, markevery=step, **style)
    intervals = points.select("x", "ci_low", "ci_high").to_numpy().T
    if len(points) > 1:
        axes.fill_between(*intervals, color=style["color"], alpha=0.15, linewidth=0)
    else:
        axes.vlines(*intervals, color=style["color"], linewidth=1)


def dots(axes: Axes, y: Iterable[float], rows: pl.DataFrame, style: Style) -> None:
    """Draw each mean as a point at the height `y`, on a horizontal bar."""
    points = rows.with_columns(y=pl.Series(y, dtype=pl.Float64)).filter(pl.col("mean").is_not_nan())
    if points.is_empty():
        return
    intervals = points.select("y", "ci_low", "ci_high").to_numpy().T
    axes.hlines(*intervals, color=style["color"], zorder=1)
    axes.plot(points["mean"], points["y"], **style)


def horizontal_line(axes: Axes, rows: pl.DataFrame, style: Style, name: str) -> None:
    """Draw the mean of a single row as a line across the panel, with its interval as a band."""
    for mean, low, high in rows.drop_nulls("mean").select("mean", "ci_low", "ci_high").iter_rows():
        axes.axhline(mean, color=style["color"], linestyle=style["linestyle"], label=name)
        if low is not None:
            axes.axhspan(low, high, color=style["color"], alpha=0.1, linewidth=0)
