"""The figures of segments: the thirds of the users, and the groups of the key `segments`."""

import math

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftcal.config.segments import THIRDS, THIRDS_BY, segment_name
from driftcal.counting import listed
from driftcal.evaluation.segments import Grouping
from driftcal.reporting.figures import style
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.caption_phrases import (
    about_intervals,
    compares_histories,
    its_best_history,
    paragraph,
    where_measured,
)
from driftcal.reporting.figures.history_axis import HistoryAxis
from driftcal.reporting.figures.plots import BySegment, draw_plots
from driftcal.reporting.figures.series import Series
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.tables.result_tables import SETTING
from driftcal.reporting.wording import setting_label

#: The most segments of one column that get a curve, and that get a line of dots.
_MOST_CURVES, _MOST_DOT_LINES = 7, 15


def _own_groupings(files: StudyFiles) -> list[Grouping]:
    if files.experiment.study.segments is None:
        return []
    return [grouping for grouping in files.groupings() if grouping.name not in THIRDS_BY]


def _about_left_out(files: StudyFiles, most: int) -> str:
    """Return which of the user's own segments are not drawn, if any are not."""
    groupings = _own_groupings(files)
    total = sum(len(grouping.levels) for grouping in groupings)
    judged = sum(len(files.judged_segments(grouping, total)) for grouping in groupings)
    drawn = sum(len(files.judged_segments(grouping, most)) for grouping in groupings)
    small = f"Segments of fewer than {files.experiment.min_users} users are left out."
    return paragraph(
        small if judged < total else "",
        f"Of a column's segments, only the {most} largest are drawn." if drawn < judged else "",
    )


class SegmentsFigure(StudyFigure):
    """Lin et al.'s figure: the mean miscalibration of one model at each length, by segment."""

    def draw(self) -> Figure:
        own_groupings = _own_groupings(self.files)
        rows = 1 + math.ceil(len(own_groupings) / 2)
        figure, grid = style.canvas(rows, 2, height=2.8 * rows, sharey=True)
        for axes, name in zip(grid[0], THIRDS_BY, strict=True):
            self._draw_panel(axes, name, {segment_name(name, third): third for third in THIRDS})
        if not own_groupings:
            style.legend(figure)
            return figure
        for axes, grouping in zip(grid[1:].flat, own_groupings, strict=False):
            segments = self.files.judged_segments(grouping, _MOST_CURVES)
            self._draw_panel(axes, grouping.name, {segment: segment for segment in segments})
        if len(own_groupings) % 2:
            grid[-1, -1].remove()
        for axes in figure.axes:  # A colour stands for another segment in each panel.
            if axes.has_data():
                axes.legend()
        return figure

    def _draw_panel(self, axes: Axes, grouping: str, names: dict[str, str]) -> None:
        """Draw a curve for each segment, under its name in the legend."""
        axis = HistoryAxis(self.experiment, max_ticks=11)
        for number, (segment, name) in enumerate(names.items()):
            rows = self.files.plain_metric(self.subject, "miscalibration", segment)
            best = self.files.best_history(self.subject, "miscalibration", segment)
            axis.plot(axes, rows, style.series(number), name, starred=best)
        axis.format(axes)
        axes.set_title(f"{self.subject}, users by {grouping}")
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel(self.files.axis_label("miscalibration"))

    def caption(self) -> str:
        own = self.experiment.study.segments
        has_stars = compares_histories(self.experiment)
        return paragraph(
            f"Mean miscalibration of {self.subject} {where_measured(self.experiment)} for each "
            "third of users, by their number of items and by the entropy of their categories, both "
            "in the whole log.",
            f"Below those, users are grouped by {listed(own.segment)}." if own else "",
            _about_left_out(self.files, _MOST_CURVES),
            about_intervals(self.experiment, ["miscalibration"]),
            f"A star marks each {'segment' if own else 'third'}'s lowest mean."
            if has_stars
            else "",
        )


class OwnSegmentsFigure(StudyFigure):
    """Each plain model and the recommended setting, in each segment of the user's file."""

    @property
    def metrics(self) -> list[str]:
        return ["ndcg", "miscalibration" if self.experiment.has_categories else "novelty"]

    def draw(self) -> Figure:
        series, plots = self._series(), {}
        for grouping in _own_groupings(self.files):
            segments = self.files.judged_segments(grouping, _MOST_DOT_LINES)
            plots[f"Users by {grouping.name}"] = BySegment(
                series, self.metrics, self.files.axis_label, {name: name for name in segments}
            )
        return draw_plots(plots, max(plot.height for plot in plots.values()))

    def _series(self) -> list[Series]:
        plain = self.files.table("summary").filter(reranker="none").drop_nulls("history")
        named = [(row["model"], row) for row in plain.iter_rows(named=True)]
        if recommended := self.files.recommended:
            setting = vars(recommended)
            label = f"{setting_label(setting, self.experiment)}; {recommended.label}"
            named.append((f"recommended: {label}", setting))
        series = []
        for name, setting in named:
            is_setting = [pl.col(column).eq_missing(setting[column]) for column in SETTING]
            mark = self.palette.point(setting["model"], self.experiment.reranking_of(setting).label)
            if name != setting["model"]:
                mark |= {"marker": "*", "markersize": 8}
            series.append(Series(name, mark, self.files.metrics.filter(is_setting)))
        return series

    def caption(self) -> str:
        own, best = self.experiment.study.segments, its_best_history(self.experiment)
        assert own is not None
        return paragraph(
            f"The results {where_measured(self.experiment)} for users by {listed(own.segment)}.",
            f"Each plain model is at {best}, as found for all users." if best else "",
            _about_left_out(self.files, _MOST_DOT_LINES),
            about_intervals(self.experiment, self.metrics),
        )
