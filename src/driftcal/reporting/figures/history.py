"""The figures that compare histories: by the models' metrics, and by how far tastes drift."""

from matplotlib.figure import Figure

from driftcal.counting import listed
from driftcal.reporting.figures import style
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.caption_phrases import (
    about_intervals,
    compares_histories,
    paragraph,
    where_measured,
)
from driftcal.reporting.figures.history_axis import HistoryAxis
from driftcal.reporting.figures.plots import AgainstHistory
from driftcal.reporting.figures.series import Series, setting_rows

#: In the order of the panels, three to a row. The study's further metrics follow them.
_USUAL_METRICS = (
    *("ndcg", "valid_ndcg", "miscalibration"),
    *("recall", "precision", "novelty"),
    *("hamming", "evenness", "coverage"),
)


class HistoryFigure(StudyFigure):
    """Every metric of the plain models against their history."""

    @property
    def metrics(self) -> list[str]:
        wanted = dict.fromkeys((*_USUAL_METRICS, *self.experiment.study.metrics))
        return [metric for metric in wanted if metric in self.experiment.metrics]

    def draw(self) -> Figure:
        series = []
        for model in self.experiment.study.models:
            rows = setting_rows(self.files.metrics, model)
            best = {metric: self.files.best_history(model, metric) for metric in self.metrics}
            series.append(Series(model, self.palette.line(model), rows, starred=best))
        axis = HistoryAxis(self.experiment, max_ticks=6)
        plot = AgainstHistory(series, self.metrics, self.files.axis_label, axis)
        return plot.draw(panel_height=2.1)

    def caption(self) -> str:
        return paragraph(
            "The models with no re-ranker, against their history. Apart from validation NDCG, "
            f"they are measured {where_measured(self.experiment)}.",
            about_intervals(self.experiment, self.metrics),
            self._about_stars(),
        )

    def _about_stars(self) -> str:
        if not compares_histories(self.experiment):
            return ""
        if not self.experiment.protocol.has_cutoff:
            return "A star marks each model's best mean among those that the panel shows."
        return (
            "Where a model has several histories, a star marks the one that was best by the "
            f"panel's metric {where_measured(self.experiment, 'validation')}. The verdict has a "
            "rule of its own, and may choose another."
        )


class DriftFigure(StudyFigure):
    """How well a profile under each history predicts the categories of the test period."""

    def draw(self) -> Figure:
        rows = self.files.table("drift")
        ranked = rows.drop_nulls("mean").sort("mean", maintain_order=True)
        lowest = None
        if not ranked.is_empty():
            lowest = self.experiment.history(ranked["history"][0], ranked["length"][0])
        figure, grid = style.canvas(1, 1, height=2.8, width=4.2)
        axes = grid[0, 0]
        axis = HistoryAxis(self.experiment, max_ticks=10, histories=self.experiment.histories)
        axis.plot(axes, rows, style.series(0), name="", starred=lowest)
        axis.format(axes)
        unit = self.experiment.metrics["miscalibration"].unit(self.experiment.study.calibration)
        axes.set_ylabel(f"Divergence from\nthe next period ({unit})")
        style.legend(figure)
        return figure

    def caption(self) -> str:
        target = self.experiment.forward_options.target
        whose = f"of users' {listed(target)} events" if target else "that users consumed"
        return paragraph(
            f"How far the categories {whose} {where_measured(self.experiment)} are "
            "from their profile under each history. A user who has no profile there gets that of "
            "all users.",
            about_intervals(self.experiment, ["miscalibration"]),
            "A star marks the lowest mean, which was not tested against the others.",
        )
