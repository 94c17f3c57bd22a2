"""The figures that the key `paper` lays out. There is a class for each choice of `x`."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

from matplotlib.figure import Figure

from driftcal.config.paper import PaperFigure
from driftcal.counting import listed
from driftcal.reporting.figures import style
from driftcal.reporting.figures.base import CaptionedFigure
from driftcal.reporting.figures.caption_phrases import (
    HOLLOW_MARKS,
    interval_sentences,
    its_best_history,
    paragraph,
)
from driftcal.reporting.figures.facets import Facet, Sweep
from driftcal.reporting.figures.history_axis import HistoryAxis
from driftcal.reporting.figures.palette import Palette
from driftcal.reporting.figures.plots import (
    AgainstColumn,
    AgainstHistory,
    AgainstMetric,
    BySegment,
    Plot,
    SideBySide,
    draw_plots,
)
from driftcal.reporting.figures.series import Series
from driftcal.reporting.figures.setting_axis import SettingAxis
from driftcal.reporting.figures.style import Style
from driftcal.reporting.paper import shared_sentences
from driftcal.reporting.paper.layout import HISTORY, SEGMENT, Row
from driftcal.reporting.paper.study import PaperStudy, paper_studies, shown_studies
from driftcal.reporting.study_files import StudyFiles

#: In inches: the narrowest panel of curves, the narrowest of dots, and a letter of a row's name.
_MIN_CURVES_WIDTH = 1.65
_MIN_DOTS_WIDTH = 1.0
_LETTER_WIDTH = 0.058
#: In inches: the height of a panel of curves, and the room for a title.
_CURVES_HEIGHT, _TITLE_HEIGHT = 2.1, 0.2


def of_study(files: StudyFiles, name: str) -> CaptionedFigure:
    """Return the figure of this name under one study's key `paper`."""
    return paper_figure(files.cached("paper", lambda: paper_studies({"": files})), name)


def paper_figure(studies: Sequence[PaperStudy], name: str) -> CaptionedFigure:
    """Return the figure of this name, for one study or for those of a comparison."""
    options = studies[0].layout.paper.figures[name]
    if options.x is None:
        return _SideBySideFigure(studies, options)
    if options.x == HISTORY:
        return _HistoryFigure(studies, options)
    if options.x == SEGMENT:
        return _SegmentFigure(studies, options)
    if any(options.x in study.experiment.metrics for study in studies):
        return _MetricFigure(studies, options)
    return _SettingFigure(studies, options)


class _PaperFigure(CaptionedFigure):
    """A plot for each dataset and segment, with the rows, names and width of the config."""

    def __init__(self, studies: Sequence[PaperStudy], options: PaperFigure) -> None:
        self.studies, self.options = shown_studies(studies, options), options
        self.palette = Palette(*(study.experiment for study in studies))
        self.width = studies[0].layout.width_in_inches(options)
        self.rows = [row for study in self.studies for row in study.layout.rows(options)]

    @abstractmethod
    def plot(self, facet: Facet) -> Plot:
        """Return the plot of the figure's rows for one dataset and segment."""

    @abstractmethod
    def description(self) -> str:
        """Return the rest of the caption, which follows the metrics and the datasets."""

    def segments(self, study: PaperStudy) -> list[str]:
        """Return the segments that each get a plot of their own."""
        return study.segments(self.options).shown

    def draw(self) -> Figure:
        plots = {}
        for study in self.studies:
            for segment in self.segments(study):
                title = [study.title] if len(self.studies) > 1 else []
                if self.segments(study) != ["all"]:
                    title.append(study.layout.segment_name(segment))
                plots[", ".join(title)] = self.plot(Facet(study, segment, self.options))
        height = self.panel_height(plots) + (_TITLE_HEIGHT if any(plots) else 0)
        figure = draw_plots(plots, height, self.width, self.max_columns(plots))
        if self.options.title:
            figure.suptitle(self.options.title, size="medium", wrap=True)
            figure.set_figheight(figure.get_figheight() + _TITLE_HEIGHT)
        style.wrap_labels(figure)
        return figure

    def panel_height(self, plots: dict[str, Plot]) -> float:
        return _CURVES_HEIGHT

    def max_columns(self, plots: dict[str, Plot]) -> int:
        return int(self.width // _MIN_CURVES_WIDTH)

    def columns_beside(self, names: list[str]) -> int:
        """Return how many panels of dots fit beside these names."""
        names_width = _LETTER_WIDTH * max(map(len, names), default=0)
        return int((self.width - names_width) // _MIN_DOTS_WIDTH)

    def line_style(self, row: Row) -> Style:
        """Return the style of the row's line. Lines of one method differ in dashes and marker."""
        method = row.model, row.reranker
        names = [other.name for other in self.rows if (other.model, other.reranker) == method]
        return self.palette.line(*method, variant=list(dict.fromkeys(names)).index(row.name))

    def caption(self) -> str:
        if self.options.caption:
            return self.options.caption
        names = {
            metric: study.layout.metric_name(metric)
            for study in self.studies
            for metric in study.layout.metrics(self.options)
        }
        return paragraph(
            f"{listed(list(names.values()))} on {shared_sentences.datasets(self.studies)}, "
            f"{self.description()}",
            *self.of_each_study(shared_sentences.about_folds),
            *self.of_each_study(shared_sentences.about_choices),
            *self.of_each_study(shared_sentences.about_segments),
        )

    def of_each_study(
        self, sentences: Callable[[PaperStudy, PaperFigure], str | list[str]]
    ) -> list[str]:
        return shared_sentences.for_each_study(self.studies, self.options, sentences)

    def about_intervals(self) -> str:
        def sentences(study: PaperStudy, options: PaperFigure) -> list[str]:
            layout = study.layout
            return interval_sentences(study.experiment, layout.metrics(options), layout.metric_name)

        return paragraph(*self.of_each_study(sentences))

    def about_histories(self) -> str:
        def sentence(study: PaperStudy, options: PaperFigure) -> str:
            if options.histories:
                return shared_sentences.about_one_history(study, options)
            best = its_best_history(study.experiment, study.layout.pools_folds(options))
            return f"Each setting is at {best}." if best else ""

        return paragraph(*self.of_each_study(sentence))

    def about_marks(self) -> str:
        return "" if all(row.is_plain for row in self.rows) else HOLLOW_MARKS


class _SideBySideFigure(_PaperFigure):
    def plot(self, facet: Facet) -> Plot:
        series = [
            Series(row.name, self.palette.point(row.model, row.reranker), facet.estimates(row))
            for row in facet.rows
        ]
        return SideBySide(series, facet.panels, facet.axis_label, max_ticks=3)

    def panel_height(self, plots: dict[str, Plot]) -> float:
        return 0.55 + 0.17 * max((len(plot.series) for plot in plots.values()), default=1)

    def max_columns(self, plots: dict[str, Plot]) -> int:
        return self.columns_beside([row.name for row in self.rows])

    def description(self) -> str:
        return paragraph(
            "for each method.", self.about_intervals(), self.about_marks(), self.about_histories()
        )


class _SegmentFigure(_PaperFigure):
    def segments(self, study: PaperStudy) -> list[str]:
        return ["all"]  # They are all in one plot.

    def plot(self, facet: Facet) -> Plot:
        layout, segments = facet.study.layout, facet.study.segments(self.options).shown
        series = []
        for row in facet.rows:
            mark = self.palette.point(row.model, row.reranker)
            mark["marker"] = self.line_style(row)["marker"]
            series.append(Series(row.name, mark, facet.by_segment(row, segments)))
        names = {segment: layout.segment_name(segment) for segment in segments}
        return BySegment(series, facet.panels, facet.axis_label, names)

    def panel_height(self, plots: dict[str, Plot]) -> float:
        return max(plot.height for plot in plots.values() if isinstance(plot, BySegment))

    def max_columns(self, plots: dict[str, Plot]) -> int:
        return self.columns_beside(
            [
                study.layout.segment_name(segment)
                for study in self.studies
                for segment in study.segments(self.options).shown
            ]
        )

    def description(self) -> str:
        return paragraph(
            "for each segment of users.",
            self.about_intervals(),
            self.about_marks(),
            self.about_histories(),
        )


class _HistoryFigure(_PaperFigure):
    def plot(self, facet: Facet) -> Plot:
        series = [
            Series(row.name, self.line_style(row), facet.by_history(row)) for row in facet.rows
        ]
        shown = {history: None for row in facet.rows for history in facet.histories(row)}
        axis = HistoryAxis(facet.study.experiment, max_ticks=5, histories=list(shown))
        x_label = self.options.labels.get(HISTORY)
        return AgainstHistory(series, facet.panels, facet.axis_label, axis, x_label)

    def description(self) -> str:
        return paragraph("against the history that is trained on.", self.about_intervals())


class _SweepFigure(_PaperFigure):
    """A figure in which a line joins the rows that differ in nothing but one setting."""

    @property
    def x(self) -> str:
        """The name of the setting or the metric on the horizontal axis."""
        assert self.options.x
        return self.options.x

    @cached_property
    def sweeps(self) -> list[Sweep]:
        """The lines of all plots."""
        return [
            sweep for study in self.studies for sweep in Facet(study, "all", self.options).sweeps
        ]

    @property
    def any_starts_at_plain(self) -> bool:
        return any(sweep.starts_at_plain for sweep in self.sweeps)


class _SettingFigure(_SweepFigure):
    def plot(self, facet: Facet) -> Plot:
        axis = SettingAxis(self.x, facet.sweeps)
        curves: list[Series] = []
        horizontal_lines: list[Series] = []
        for sweep in facet.sweeps:
            first = sweep.rows[0]
            if sweep.has_setting:
                rows = facet.along(sweep).with_columns(x=axis.positions(sweep))
                curves.append(Series(first.name, self.line_style(first), rows))
            elif self._is_horizontal(sweep):
                dashed = self.line_style(first) | style.dashes(len(horizontal_lines) + 1)
                horizontal_lines.append(Series(first.name, dashed, facet.estimates(first)))
        name = facet.study.layout.setting_name(self.x)
        x_label = self.options.labels.get(self.x, name[0].upper() + name[1:])
        return AgainstColumn(
            curves,
            facet.panels,
            facet.axis_label,
            column="x",
            x_label=x_label,
            ticks=axis.ticks,
            is_logarithmic=axis.is_logarithmic,
            horizontal_lines=horizontal_lines,
        )

    def _is_horizontal(self, sweep: Sweep) -> bool:
        """Return whether it lacks the setting, and is not a plain model that starts a curve."""
        row = sweep.rows[0]
        starting_models = {other.rows[0].model for other in self.sweeps if other.starts_at_plain}
        return not sweep.has_setting and not (row.is_plain and row.model in starting_models)

    def description(self) -> str:
        name = self.studies[0].layout.setting_name(self.x)
        start = "Where a line has no setting of weight 0, a point at 0 is its model alone."
        horizontal = "A horizontal line without marks is a method that has no such setting."
        return paragraph(
            f"against the re-ranker's {name}.",
            self.about_intervals(),
            start if self.any_starts_at_plain else "",
            horizontal if any(map(self._is_horizontal, self.sweeps)) else "",
            self.about_histories(),
        )


class _MetricFigure(_SweepFigure):
    def plot(self, facet: Facet) -> Plot:
        series = []
        for sweep in facet.sweeps:
            first = sweep.rows[0]
            mark = self.line_style(first)
            if first.is_plain:
                mark = self.palette.point(first.model)
            series.append(Series(first.name, mark, facet.along(sweep)))
        return AgainstMetric(series, facet.panels, facet.axis_label, self.x, max_ticks=4)

    def description(self) -> str:
        layout, follows = self.studies[0].layout, ""
        setting = layout.swept_setting(self.options)
        if setting and any(len(sweep.rows) > 1 for sweep in self.sweeps):
            name = layout.setting_name(setting)
            follows = f"A line joins a re-ranker's values of {name}, in order."
        start = "A line that starts at no mark of its own starts at its model alone."
        return paragraph(
            f"against {layout.metric_name(self.x)}.",
            follows,
            start if self.any_starts_at_plain else "",
            self.about_histories(),
        )
