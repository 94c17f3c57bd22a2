"""Metrics against the length of history."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from driftcal.config.studies import Study
from driftcal.plots import style
from driftcal.plots.material import Material
from driftcal.protocols.task import History

_METRICS = (
    *("ndcg", "valid_ndcg", "miscalibration"),
    *("recall", "precision", "novelty"),
    *("hamming", "evenness", "coverage"),
)
_DENSE = 25


class HistoryAxis:
    """Lengths in calendar units, with all history set apart on the right."""

    def __init__(self, study: Study, ticks: int = 6) -> None:
        self.size, self.ticks = study.cut.step, ticks
        self.has_all = study.protocol == "forward"
        self.has_decay = bool(study.cut.half_lives)
        self.amounts = sorted({h.length * self.size.number for h in study.histories if h.length})
        low, high = self.amounts[0], self.amounts[-1]
        self.is_log = high >= 12 * low and np.median(self.amounts) < high / 4
        step = max((high - low) / 4, low / 4)
        self.all_at = high * (high / low) ** 0.25 if self.is_log else high + step

    def place(self, history: History) -> float:
        return self.all_at if history.length is None else history.length * self.size.number

    def format(self, axes: Axes) -> None:
        low, high = self.amounts[0], self.amounts[-1]
        ticks = self.amounts
        if self.is_log:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
            ticks = ticks[:: -(-len(ticks) // self.ticks)]
        elif len(ticks) > self.ticks:
            unit = self.size.number
            found = MaxNLocator(self.ticks, integer=True).tick_values(low / unit, high / unit)
            ticks = [tick * unit for tick in found if low <= tick * unit <= high] or [low, high]
        labels = [f"{tick:g}" for tick in ticks]
        axes.set_xticks(ticks + [self.all_at] * self.has_all, labels + ["all"] * self.has_all)
        what = "Window or half-life" if self.has_decay else "Window length"
        axes.set_xlabel(f"{what} ({self.size.noun}s)")

    def draw(
        self, axes: Axes, rows: pl.DataFrame, look: dict[str, Any], label: str, best: History | None
    ) -> None:
        """`rows` have history, length, mean and the interval."""
        for (kind,), part in rows.group_by("history", maintain_order=True):
            places = [self.place(History(kind, length)) for length in part["length"]]
            own = look | (
                {"linestyle": "--", "markerfacecolor": "white"} if kind == "decay" else {}
            )
            suffix = (
                {"window": ", window", "decay": ", half-life"}.get(kind) if self.has_decay else ""
            )
            name = None if kind == "all" else f"{label}{suffix}".removeprefix(", ")
            curve(axes, places, part, own, name or None)
            for place, length, mean in zip(places, part["length"], part["mean"], strict=True):
                if History(kind, length) == best and mean is not None:
                    axes.plot(place, mean, color=look["color"], **style.STAR)


def curve(
    axes: Axes, places: Any, rows: pl.DataFrame, look: dict[str, Any], label: str | None
) -> None:
    """Means with their intervals: a band along a line, or a bar on a lone point."""
    mean, low, high = (rows[name].to_numpy() for name in ("mean", "ci_low", "ci_high"))
    if np.isnan(mean).all():
        return
    axes.plot(places, mean, label=label, markevery=-(-len(mean) // _DENSE), **look)
    if len(mean) > 1:
        axes.fill_between(places, low, high, color=look["color"], alpha=0.15, linewidth=0)
    else:
        axes.vlines(places, low, high, color=look["color"], linewidth=1)


def all_metrics(material: Material, _: str) -> Figure:
    figure, grid = style.canvas(3, 3, 6.2)
    axis, metrics = HistoryAxis(material.study), material.measured(*_METRICS)
    for axes, metric in zip(grid.flat, metrics, strict=False):
        for number, model in enumerate(material.study.models):
            best = material.best(model, metric)
            axis.draw(axes, material.plain(model, metric), style.series(number), model, best)
        axis.format(axes)
        axes.set_ylabel(material.label(metric))
    for unused in grid.flat[len(metrics) :]:
        unused.remove()
    style.legend(figure)
    return figure


def drift(material: Material, _: str) -> Figure:
    figure, grid = style.canvas(1, 1, 2.8, width=4.2)
    axes, axis, rows = grid[0, 0], HistoryAxis(material.study, ticks=10), material.table("drift")
    ranked = rows.drop_nulls("mean").sort("mean", maintain_order=True).select("history", "length")
    axis.draw(axes, rows, style.series(0), "", History(*ranked.row(0)) if len(ranked) else None)
    axis.format(axes)
    axes.set_ylabel(
        material.label("miscalibration").replace(
            "Miscalibration", "Divergence from\nthe next period"
        )
    )
    style.legend(figure)
    return figure
