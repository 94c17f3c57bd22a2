"""Metrics against the length of history."""

from typing import Any

import numpy as np
import polars as pl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import History
from driftcal.reporting.figures import style
from driftcal.reporting.study_files import StudyFiles

_METRICS = (
    *("ndcg", "valid_ndcg", "miscalibration"),
    *("recall", "precision", "novelty"),
    *("hamming", "evenness", "coverage"),
)
_DENSE = 25
_LINES = ("-", "--", ":", "-.")


class HistoryAxis:
    """Lengths in calendar units, with the histories that have none set apart on the right."""

    def __init__(self, experiment: Experiment, ticks: int = 6, of_models: bool = True) -> None:
        self.experiment, self.size, self.ticks = (
            experiment,
            experiment.study.windowing.duration,
            ticks,
        )
        tried = dict.fromkeys(history for _, history in experiment.systems)
        histories = list(tried if of_models else experiment.histories)
        self.apart = [history for history in histories if not history.length]
        self.kinds = list(dict.fromkeys(type(history) for history in histories if history.length))
        lengths = {history.length for history in experiment.histories if history.length}
        self.amounts = sorted(length * self.size.number for length in lengths)
        low, high = self.amounts[0], self.amounts[-1]
        self.is_log = high >= 12 * low and np.median(self.amounts) < high / 4
        step = max((high - low) / 4, low / 4)
        self.apart_at = [
            high * (high / low) ** (0.25 * number) if self.is_log else high + step * number
            for number in range(1, len(self.apart) + 1)
        ]

    def place(self, history: History) -> float:
        if history.length is None:
            return self.apart_at[self.apart.index(history)]
        return history.length * self.size.number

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
        axes.set_xticks(ticks + self.apart_at, labels + [history.kind for history in self.apart])
        if len(self.apart) > 1:  # Their names are too long to stand side by side.
            for label in axes.get_xticklabels()[len(ticks) :]:
                label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
        what = " or ".join(kind.noun for kind in self.kinds) + " length" * (len(self.kinds) == 1)
        axes.set_xlabel(f"{what.capitalize() or 'History'} ({self.size.noun}s)")

    def draw(
        self, axes: Axes, rows: pl.DataFrame, look: dict[str, Any], label: str, best: History | None
    ) -> None:
        """`rows` have history, length, mean and the interval."""
        for (kind,), part in rows.group_by("history", maintain_order=True):
            histories = [self.experiment.history(kind, length) for length in part["length"]]
            places, first = list(map(self.place, histories)), histories[0]
            name, own = label if rows["length"].is_null().all() else "", look
            if first.length:
                name = ", ".join(filter(None, (label, first.noun * (len(self.kinds) > 1))))
                if number := self.kinds.index(type(first)):
                    own = look | {"linestyle": _LINES[number % 4], "markerfacecolor": "white"}
            curve(axes, places, part, own, name or None)
            for place, history, mean in zip(places, histories, part["mean"], strict=True):
                if history == best and mean is not None:
                    axes.plot(place, mean, color=look["color"], **style.STAR)


def curve(
    axes: Axes, places: Any, rows: pl.DataFrame, look: dict[str, Any], label: str | None
) -> None:
    """Means with their intervals: a band along a line, or a bar on a lone point."""
    mean, low, high = (rows[name].to_numpy() for name in ("mean", "ci_low", "ci_high"))
    if np.isnan(mean).all():
        return
    edges = {"markeredgecolor": look["color"], "markevery": -(-len(mean) // _DENSE)}
    sns.lineplot(
        x=places, y=mean, estimator=None, label=label, legend=False, ax=axes, **edges | look
    )
    if len(mean) > 1:
        axes.fill_between(places, low, high, color=look["color"], alpha=0.15, linewidth=0)
    else:
        axes.vlines(places, low, high, color=look["color"], linewidth=1)


def shown_metrics(experiment: Experiment) -> list[str]:
    wanted = dict.fromkeys((*_METRICS, *experiment.study.metrics))
    return [name for name in wanted if name in experiment.metrics]


def all_metrics(files: StudyFiles, _: str) -> Figure:
    metrics, axis = shown_metrics(files.experiment), HistoryAxis(files.experiment)
    rows = -(-len(metrics) // 3)
    figure, grid = style.canvas(rows, 3, 0.2 + 2 * rows)
    for axes, metric in zip(grid.flat, metrics, strict=False):
        for number, model in enumerate(files.experiment.study.models):
            best = files.best(model, metric)
            axis.draw(axes, files.plain(model, metric), style.series(number), model, best)
        axis.format(axes)
        axes.set_ylabel(files.label(metric))
    for unused in grid.flat[len(metrics) :]:
        unused.remove()
    style.legend(figure)
    return figure


def drift(files: StudyFiles, _: str) -> Figure:
    figure, grid = style.canvas(1, 1, 2.8, width=4.2)
    axes, rows = grid[0, 0], files.table("drift")
    axis = HistoryAxis(files.experiment, ticks=10, of_models=False)
    ranked = rows.drop_nulls("mean").sort("mean", maintain_order=True).select("history", "length")
    best = files.experiment.history(*ranked.row(0)) if len(ranked) else None
    axis.draw(axes, rows, style.series(0), "", best)
    axis.format(axes)
    axes.set_ylabel(
        files.label("miscalibration").replace("Miscalibration", "Divergence from\nthe next period")
    )
    style.legend(figure)
    return figure
