"""The figures that a study's key `paper` lays out. There is a class for each choice of `x`."""

from abc import abstractmethod
from collections import Counter, defaultdict
from functools import cached_property

import polars as pl
from matplotlib.figure import Figure

from driftcal.counting import listed
from driftcal.reporting.figures import style
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.caption_phrases import (
    HOLLOW_MARKS,
    about_intervals,
    its_best_history,
    paragraph,
)
from driftcal.reporting.figures.history_axis import HistoryAxis
from driftcal.reporting.figures.plots import (
    AgainstColumn,
    AgainstHistory,
    AgainstMetric,
    Plot,
    SideBySide,
)
from driftcal.reporting.figures.series import Series, setting_rows, sweep_rows
from driftcal.reporting.paper.layout import HISTORY, WEIGHT, Layout, Row
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.tables.result_tables import SETTING

#: In inches: the narrowest panel of curves, the narrowest of dots, and a letter of a row's name.
_MIN_CURVES_WIDTH = 1.65
_MIN_DOTS_WIDTH = 1.0
_LETTER_WIDTH = 0.058


def paper_figure(files: StudyFiles, name: str) -> StudyFigure:
    """Return the figure of this name under the study's key `paper`."""
    x = Layout(files.experiment).paper.figures[name].x
    if x is None:
        return _SideBySideFigure(files, name)
    if x == HISTORY:
        return _HistoryFigure(files, name)
    if x == WEIGHT:
        return _WeightFigure(files, name)
    return _MetricFigure(files, name)


class _PaperFigure(StudyFigure):
    """A plot whose rows, metrics, names and width come from the config."""

    def __init__(self, files: StudyFiles, name: str) -> None:
        super().__init__(files, name)
        self.layout = Layout(files.experiment)
        self.options = self.layout.paper.figures[name]
        self.rows = self.layout.rows(self.options)
        self.metrics = self.options.panels
        self.width = self.layout.width_in_inches(self.options)

    @abstractmethod
    def plot(self) -> Plot:
        """Return the plot of the figure's rows."""

    @abstractmethod
    def description(self) -> str:
        """Return the rest of the caption, which follows the metrics and the dataset."""

    def draw(self) -> Figure:
        figure = self.plot().draw(self.panel_height(), self.width, self.max_columns())
        style.wrap_labels(figure)
        return figure

    def panel_height(self) -> float:
        return 2.1

    def max_columns(self) -> int:
        return int(self.width // _MIN_CURVES_WIDTH)

    def axis_label(self, metric: str) -> str:
        arrow = "↓" if self.experiment.metrics[metric].lower_is_better else "↑"
        return f"{self.layout.metric_name(metric, with_unit=True)} {arrow}"

    @cached_property
    def palette(self) -> style.Palette:
        """A model keeps its colour, and a re-ranker its marker, in every figure of the paper."""
        figures = self.layout.paper.figures.values()
        models = dict.fromkeys(row.model for figure in figures for row in self.layout.rows(figure))
        return style.Palette(list(models), list(self.experiment.study.rerankers))

    @cached_property
    def at_best_history(self) -> pl.DataFrame:
        """The rows of the table `metrics` in which a setting is at its best history."""
        summary = self.files.table("summary")
        return self.files.metrics.join(summary, list(SETTING), "semi", nulls_equal=True)

    def caption(self) -> str:
        metrics = listed([self.layout.metric_name(metric) for metric in self.metrics])
        usual = f"{metrics} on {self.layout.dataset_name}, {self.description()}"
        return self.options.caption or usual

    def about_intervals(self) -> str:
        return about_intervals(self.experiment, self.metrics, self.layout.metric_name)

    def about_histories(self) -> str:
        best = its_best_history(self.experiment)
        return f"Each setting is at {best}." if best else ""


class _SideBySideFigure(_PaperFigure):
    def plot(self) -> Plot:
        series = [
            Series(
                row.name,
                self.palette.point(row.model, row.reranking.label),
                setting_rows(self.at_best_history, row.model, row.reranking.reranker_key),
            )
            for row in self.rows
        ]
        return SideBySide(series, self.metrics, self.axis_label, max_ticks=3)

    def panel_height(self) -> float:
        return 0.55 + 0.17 * len(self.rows)

    def max_columns(self) -> int:
        names_width = _LETTER_WIDTH * max(len(row.name) for row in self.rows)
        return int((self.width - names_width) // _MIN_DOTS_WIDTH)

    def description(self) -> str:
        return paragraph(
            "for each method.",
            self.about_intervals(),
            "" if all(row.is_plain for row in self.rows) else HOLLOW_MARKS,
            self.about_histories(),
        )


class _HistoryFigure(_PaperFigure):
    def plot(self) -> Plot:
        series = [
            Series(
                row.name,
                style.series(number),
                setting_rows(self.files.metrics, row.model, row.reranking.reranker_key),
            )
            for number, row in enumerate(self.rows)
        ]
        axis = HistoryAxis(self.experiment, max_ticks=5)
        return AgainstHistory(series, self.metrics, self.axis_label, axis)

    def description(self) -> str:
        return paragraph("against the history that is trained on.", self.about_intervals())


class _SweepFigure(_PaperFigure):
    """A figure in which a line joins the rows that differ in nothing but their weight."""

    @cached_property
    def sweeps(self) -> dict[str, list[Row]]:
        """The rows of each line, by its name. Any other row is a line by itself."""
        sweeps = defaultdict(list)
        for row in self.rows:
            name = row.name
            if WEIGHT in row.reranking.varied:
                name = self.layout.setting_name(row.model, row.reranking, without=WEIGHT)
            sweeps[name].append(row)
        return sweeps

    def series(self, sweeps: dict[str, list[Row]]) -> list[Series]:
        series = []
        lines_so_far: Counter[tuple[str, str]] = Counter()
        for name, sweep in sweeps.items():
            model, reranker = sweep[0].model, sweep[0].reranking.label
            if sweep[0].is_plain:
                line_style = self.palette.point(model, reranker)
            else:
                # Lines of one model and re-ranker share colour and marker, so their dashes differ.
                dashes = style.dashes(lines_so_far[model, reranker])
                line_style = self.palette.line(model, reranker) | dashes
                lines_so_far[model, reranker] += 1
            rerankings = [row.reranking for row in sweep]
            rows = sweep_rows(self.at_best_history, model, rerankings, _starts_at_plain(sweep))
            series.append(Series(name, line_style, rows))
        return series

    @property
    def any_starts_at_plain(self) -> bool:
        return any(map(_starts_at_plain, self.sweeps.values()))


def _starts_at_plain(sweep: list[Row]) -> bool:
    """A line with no weight of 0 starts at its model alone, unless it follows another re-ranker."""
    return all(row.reranking.reranker_key.weight and not row.reranking.after for row in sweep)


class _WeightFigure(_SweepFigure):
    def plot(self) -> Plot:
        with_weights = {
            name: sweep
            for name, sweep in self.sweeps.items()
            if sweep[0].reranking.reranker_key.weight is not None
        }
        series = self.series(with_weights)
        return AgainstColumn(series, self.metrics, self.axis_label, "weight", x_label="Weight")

    def description(self) -> str:
        start = "Where a line has no setting of weight 0, a point at 0 is its model alone."
        return paragraph(
            "against the re-ranker's weight.",
            self.about_intervals(),
            start if self.any_starts_at_plain else "",
            self.about_histories(),
        )


class _MetricFigure(_SweepFigure):
    @property
    def x_metric(self) -> str:
        assert self.options.x
        return self.options.x

    def plot(self) -> Plot:
        series = self.series(self.sweeps)
        return AgainstMetric(series, self.metrics, self.axis_label, self.x_metric, max_ticks=4)

    def description(self) -> str:
        is_any_swept = any(len(sweep) > 1 for sweep in self.sweeps.values())
        start = "A line that starts at no mark of its own starts at its model alone."
        return paragraph(
            f"against {self.layout.metric_name(self.x_metric)}.",
            "A line follows a re-ranker as its weight grows." if is_any_swept else "",
            start if self.any_starts_at_plain else "",
            self.about_histories(),
        )
