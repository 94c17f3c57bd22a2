"""What each window of delay in retraining costs."""

import polars as pl
from matplotlib.figure import Figure

from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.caption_phrases import about_intervals, paragraph, where_measured
from driftcal.reporting.figures.plots import AgainstColumn
from driftcal.reporting.figures.series import Series
from driftcal.reporting.sentences import diagnostic_users
from driftcal.reporting.tables.decision import AIMS


class RetrainingFigure(StudyFigure):
    """The recommended setting's metrics against the age of its lists."""

    @property
    def metrics(self) -> list[str]:
        return [metric for metric in AIMS if metric in self.experiment.metrics]

    def draw(self) -> Figure:
        window = self.experiment.study.windowing.duration
        rows = self.files.table("retraining").with_columns(pl.col("age") * window.number)
        series = []
        if (recommended := self.files.recommended) and not rows.is_empty():
            reranker = self.experiment.reranking(recommended.model, recommended.reranker_key).label
            series.append(Series("", self.palette.line(recommended.model, reranker), rows))
        plot = AgainstColumn(
            series,
            self.metrics,
            self.files.axis_label,
            column="age",
            x_label=f"Age of the lists ({window.noun}s)",
        )
        figure = plot.draw(panel_height=2.4)
        if not rows.is_empty():
            for axes in figure.axes:
                axes.set_xticks(rows["age"].unique().sort())
        if advice := self.files.verdict.retraining:
            interval = window.phrase(advice.every)
            figure.suptitle(f"The verdict's interval for retraining: {interval}", size="medium")
        return figure

    def caption(self) -> str:
        if not self.files.recommended:
            return "No setting is recommended, so no older lists were measured."
        has_advice = self.files.verdict.retraining is not None
        about_sample = diagnostic_users.in_caption(self.files)
        if about_sample and "evenness" in self.metrics:
            about_sample += (
                " Evenness depends on the number of lists, so it is not comparable with that of "
                "all users."
            )
        return paragraph(
            f"The recommended setting {where_measured(self.experiment)}, when it is fitted on the "
            "log as it was before that period, by the age on the horizontal axis.",
            "The users and what they went on to choose are the same at every age.",
            about_sample,
            about_intervals(self.experiment, self.metrics),
            "The verdict says which period its advice rests on." if has_advice else "",
        )
