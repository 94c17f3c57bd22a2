"""The horizontal axis of the figures that compare histories."""

import math

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import History
from driftcal.reporting.figures import marks
from driftcal.reporting.figures.style import STAR, Style, dashes


class HistoryAxis:
    """Lengths in calendar units, and to their right the histories that have none, such as `all`.

    The axis has the `histories` that are given, or else those of the study's models.
    """

    def __init__(
        self, experiment: Experiment, max_ticks: int, histories: list[History] | None = None
    ) -> None:
        self.experiment = experiment
        self.max_ticks = max_ticks
        self.window = experiment.study.windowing.duration
        histories = histories or list(dict.fromkeys(history for _, history in experiment.systems))
        self.kinds = list(dict.fromkeys(type(history) for history in histories if history.length))
        self.without_length = [history for history in histories if not history.length]
        in_windows = {history.length for history in experiment.histories if history.length}
        self.lengths = sorted(length * self.window.number for length in in_windows)
        self.shortest, self.longest = self.lengths[0], self.lengths[-1]
        # On a linear axis, lengths such as 1, 2, 4, 8, 16 and 32 would crowd at the left.
        is_wide_range = self.longest >= 12 * self.shortest
        self.is_logarithmic = is_wide_range and np.median(self.lengths) < self.longest / 4

    def position(self, history: History) -> float:
        """Return the history's x. Those without a length lie a quarter of the range apart."""
        if history.length is not None:
            return history.length * self.window.number
        quarters = self.without_length.index(history) + 1
        if self.is_logarithmic:
            return self.longest * (self.longest / self.shortest) ** (quarters / 4)
        return self.longest + max(self.longest - self.shortest, self.shortest) * quarters / 4

    def plot(
        self, axes: Axes, rows: pl.DataFrame, style: Style, name: str, starred: History | None
    ) -> None:
        """Draw a curve for each kind of history in the rows, and a star on one history."""
        has_lengths = rows["length"].is_not_null().any()
        for (kind,), part in rows.group_by("history", maintain_order=True):
            histories = [self.experiment.history(kind, length) for length in part["length"]]
            x = [self.position(history) for history in histories]
            first = histories[0]
            if first.length:
                marks.curve(axes, x, part, self._style(style, first), self._name(name, first))
            else:
                # One entry in the legend is enough, and a line makes the better one.
                marks.curve(axes, x, part, style, "" if has_lengths else name)
            for history, mean in zip(histories, part["mean"], strict=True):
                if history == starred and mean is not None:
                    axes.plot(self.position(history), mean, color=style["color"], **STAR)

    def _style(self, style: Style, history: History) -> Style:
        """Every kind of history but the first, such as half-lives after windows, is dashed."""
        number = self.kinds.index(type(history))
        return style | dashes(number) | {"markerfacecolor": "white"} if number else style

    def _name(self, name: str, history: History) -> str:
        if len(self.kinds) == 1:
            return name
        return f"{name}, {history.noun}" if name else history.noun

    def format(self, axes: Axes) -> None:
        """Set the scale, the ticks and the label of a panel's horizontal axis."""
        if self.is_logarithmic:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        ticks = self._ticks()
        axes.set_xticks(
            ticks + [self.position(history) for history in self.without_length],
            [f"{tick:g}" for tick in ticks] + [history.kind for history in self.without_length],
        )
        if len(self.without_length) > 1:  # Their names are too long to stand side by side.
            for label in axes.get_xticklabels()[len(ticks) :]:
                label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
        quantity = " or ".join(kind.noun for kind in self.kinds) or "history"
        if len(self.kinds) == 1:
            quantity += " length"
        axes.set_xlabel(f"{quantity.capitalize()} ({self.window.noun}s)")

    def _ticks(self) -> list[float]:
        if len(self.lengths) <= self.max_ticks:
            return self.lengths
        if self.is_logarithmic:
            return self.lengths[:: math.ceil(len(self.lengths) / self.max_ticks)]
        unit = self.window.number
        locator = MaxNLocator(self.max_ticks, integer=True)
        whole_windows = locator.tick_values(self.shortest / unit, self.longest / unit)
        ticks = [windows * unit for windows in whole_windows]
        inside = [tick for tick in ticks if self.shortest <= tick <= self.longest]
        return inside or [self.shortest, self.longest]
