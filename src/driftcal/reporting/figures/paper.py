"""The figures that a study's `paper` key lays out: a panel for each metric that it names."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftcal.reporting.figures import caption_phrases as phrases, style
from driftcal.reporting.figures.history import HistoryAxis, curve
from driftcal.reporting.paper.layout import HISTORY, WEIGHT, Layout, Row
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.tables.result_tables import SETTING
from driftcal.reporting.wording import listed

#: In inches.
_NARROWEST, _NARROWEST_DOTS, _LETTER = 1.65, 1.0, 0.058
_LINES = ("-", "--", ":", "-.")


@dataclass
class Panels:
    """Each setting on a line of its own. The other kinds change what is along the bottom."""

    files: StudyFiles
    name: str

    def __post_init__(self) -> None:
        self.layout = Layout(self.files.experiment)
        self.settings = self.layout.paper.figures[self.name]
        self.rows = self.layout.rows(self.settings)

    @property
    def subject(self) -> str:
        return "for each method"

    def notes(self) -> list[str]:
        """The caption's further sentences, of which those that do not hold are empty."""
        is_reranked = not all(row.is_plain for row in self.rows)
        hollow = "Hollow marks are re-ranked." if is_reranked else ""
        return [self.on_intervals(), hollow, self.on_history()]

    def on_intervals(self) -> str:
        return phrases.intervals(self.files.experiment, self.settings.panels, self.layout.metric)

    def on_history(self) -> str:
        best = phrases.best_history(self.files.experiment)
        return f"Each setting is at {best}." if best else ""

    def caption(self) -> str:
        study = self.files.experiment.study
        dataset = self.layout.paper.names.get(study.dataset, study.dataset)
        metrics = listed([self.layout.metric(name) for name in self.settings.panels])
        lead = f"{metrics} on {dataset}, {self.subject}."
        return self.settings.caption or phrases.paragraph(lead, *self.notes())

    def values(self, row: Row, metric: str) -> pl.DataFrame:
        """At every history."""
        same = (pl.col(k).eq_missing(v) for k, v in row.reranking.variant._asdict().items())
        return self.files.metrics.filter(*same, model=row.model, segment="all", metric=metric)

    def at_best(self, rows: list[Row], metric: str) -> pl.DataFrame:
        """A row for each, at its best history."""
        parts = (
            self.values(row, metric).join(self._best, list(SETTING), nulls_equal=True)
            for row in rows
        )
        return pl.concat(part if len(part) else part.clear(1) for part in parts)

    @cached_property
    def _best(self) -> pl.DataFrame:
        return self.files.table("summary").select(*SETTING)

    def look(self, row: Row) -> dict[str, Any]:
        """A model keeps its colour, and a re-ranker its marker, in every figure of the study."""
        study = self.files.experiment.study
        marker = style.series(["none", *study.rerankers].index(row.reranking.label))["marker"]
        return style.series(self._models.index(row.model)) | {"marker": marker}

    @cached_property
    def _models(self) -> list[str]:
        rows = (row for one in self.layout.paper.figures.values() for row in self.layout.rows(one))
        return list(dict.fromkeys(row.model for row in rows))

    def axis_label(self, metric: str) -> str:
        is_lower = self.files.experiment.metrics[metric].lower_is_better
        return f"{self.layout.metric(metric, with_unit=True)} {'↓' if is_lower else '↑'}"

    def grid(self, width: float) -> tuple[int, float]:
        """How many panels fit side by side, and how high each is."""
        room = width - _LETTER * max(len(row.name) for row in self.rows)
        return int(room // _NARROWEST_DOTS), 0.55 + 0.17 * len(self.rows)

    def panel(self, axes: Axes, metric: str) -> None:
        points = self.at_best(self.rows, metric).select("mean", "ci_low", "ci_high").to_numpy()
        for place, (row, (mean, low, high)) in enumerate(zip(self.rows, points, strict=True)):
            axes.hlines(place, low, high, color=self.look(row)["color"], zorder=1)
            style.points(axes, [mean], [place], self.look(row), row.is_plain)
        is_first = axes.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        axes.set_yticks(range(len(self.rows)), [row.name * is_first for row in self.rows])
        axes.set(xlabel=self.axis_label(metric), ylim=(len(self.rows) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(3))

    def draw(self) -> Figure:
        width, metrics = self.layout.inches(self.settings), self.settings.panels
        fitting, height = self.grid(width)
        lines = -(-len(metrics) // max(fitting, 1))
        figure, grid = style.canvas(lines, -(-len(metrics) // lines), lines * height, width)
        for axes, metric in zip(grid.flat, metrics, strict=False):
            self.panel(axes, metric)
        for unused in grid.flat[len(metrics) :]:
            unused.remove()
        style.legend(figure)
        style.wrap_labels(figure)
        return figure


class Curves(Panels):
    def grid(self, width: float) -> tuple[int, float]:
        return int(width // _NARROWEST), 2.1

    def sweeps(self) -> dict[str, list[Row]]:
        """By name, the rows that differ in nothing but their weight, from the least up."""
        found: dict[str, list[Row]] = {}
        for row in self.rows:
            has_weights = WEIGHT in row.reranking.varied
            name = (
                self.layout.setting(row.model, row.reranking, WEIGHT) if has_weights else row.name
            )
            found.setdefault(name, []).append(row)
        # A layout may list the rows in any order.
        return {
            name: sorted(rows, key=lambda row: row.reranking.variant.weight or 0)
            for name, rows in found.items()
        }

    def from_plain(self, rows: list[Row]) -> list[Row]:
        """A sweep starts at its model alone, unless it follows another re-ranker."""
        first = rows[0]
        if first.is_plain or first.reranking.after or not first.reranking.variant.weight:
            return rows
        return [Row(first.model, self.files.experiment.rerankings(first.model)[0], ""), *rows]

    def has_added_start(self) -> bool:
        """Whether some line starts at its model alone, in place of a setting of weight 0."""
        return any(len(self.from_plain(rows)) > len(rows) for rows in self.sweeps().values())

    def styled(self, row: Row) -> dict[str, Any]:
        """Sweeps of one model and re-ranker differ in their lines."""
        own = row.model, row.reranking.label
        alike = [r[0] for r in self.sweeps().values() if (r[0].model, r[0].reranking.label) == own]
        line = {"linestyle": _LINES[alike.index(row) % len(_LINES)], "markerfacecolor": "white"}
        return self.look(row) | line


class ByHistory(Curves):
    subject = "against the history that is trained on"

    def notes(self) -> list[str]:
        return [self.on_intervals()]

    def panel(self, axes: Axes, metric: str) -> None:
        axis = HistoryAxis(self.files.experiment, ticks=5)
        for number, row in enumerate(self.rows):
            axis.draw(axes, self.values(row, metric), style.series(number), row.name, None)
        axis.format(axes)
        axes.set_ylabel(self.axis_label(metric))


class ByWeight(Curves):
    subject = "against the re-ranker's weight"

    def notes(self) -> list[str]:
        start = "Where a line has no setting of weight 0, a point at 0 is its model alone."
        return [self.on_intervals(), start if self.has_added_start() else "", self.on_history()]

    def panel(self, axes: Axes, metric: str) -> None:
        for name, rows in self.sweeps().items():
            if rows[0].reranking.variant.weight is not None:
                line = self.from_plain(rows)
                weights = [row.reranking.variant.weight or 0 for row in line]
                curve(axes, weights, self.at_best(line, metric), self.styled(rows[0]), name)
        axes.set(xlabel="Weight", ylabel=self.axis_label(metric))


class ByMetric(Curves):
    @property
    def subject(self) -> str:
        return f"against {self.layout.metric(self.settings.x or '')}"

    def notes(self) -> list[str]:
        is_swept = any(len(rows) > 1 for rows in self.sweeps().values())
        lines = "A line follows a re-ranker as its weight grows." if is_swept else ""
        start = "A line that starts at no mark of its own starts at its model alone."
        return [lines, start if self.has_added_start() else "", self.on_history()]

    def panel(self, axes: Axes, metric: str) -> None:
        across = self.settings.x or ""
        for name, rows in self.sweeps().items():
            x, y = (
                self.at_best(self.from_plain(rows), one)["mean"].to_numpy()
                for one in (across, metric)
            )
            if rows[0].is_plain:
                axes.plot(
                    x, y, label=name, linestyle="none", markersize=6, zorder=3, **self.look(rows[0])
                )
            else:
                marked = slice(len(x) - len(rows), None)
                axes.plot(x, y, label=name, markevery=marked, linewidth=1, **self.styled(rows[0]))
        axes.set(xlabel=self.axis_label(across), ylabel=self.axis_label(metric))
        axes.xaxis.set_major_locator(MaxNLocator(4))


def of(files: StudyFiles, name: str) -> Panels:
    kinds = {None: Panels, HISTORY: ByHistory, WEIGHT: ByWeight}
    return kinds.get(Layout(files.experiment).paper.figures[name].x, ByMetric)(files, name)
