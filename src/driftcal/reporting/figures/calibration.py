"""Lin et al.'s figures: miscalibration over window lengths. The subject of each is a model.

Importing seaborn takes a second, so a study without these figures does not.
"""

import numpy as np
from matplotlib.axes import Axes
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
from driftcal.stats.series import without_nan

#: With more lengths than this, the boxes take the figure's whole width.
_MAX_BOXES_BESIDE_NDCG = 20
#: In percent. A scale of changes that reaches beyond the first is logarithmic beyond the second.
_LARGE_CHANGE = 60
_LINEAR_UP_TO = 10


class CalibrationFigure(StudyFigure):
    """A box plot of the users' miscalibration at each length, and a panel of NDCG."""

    @property
    def is_stacked(self) -> bool:
        return len(self.experiment.histories) > _MAX_BOXES_BESIDE_NDCG

    def draw(self) -> Figure:
        if self.is_stacked:
            figure, grid = style.canvas(2, 1, height=5.2, height_ratios=(3, 2))
        else:
            figure, grid = style.canvas(1, 2, height=3.0, width_ratios=(5, 3))
        box_axes, ndcg_axes = grid.flat
        self._draw_miscalibration(box_axes)
        self._draw_ndcg(ndcg_axes)
        if self.is_stacked:
            ndcg_axes.set_xlim(box_axes.get_xlim())
        style.legend(figure)
        return figure

    def _draw_miscalibration(self, axes: Axes) -> None:
        axis = HistoryAxis(self.experiment, max_ticks=16)
        axis.format(axes)  # The scale sets the boxes' widths.
        positions, values = self._miscalibration_per_user(axis)
        if len(values):
            import seaborn as sns

            sns.boxplot(
                x=positions,
                y=values,
                orient="x",
                native_scale=True,
                width=0.65,
                color=style.PALE_GREY,
                saturation=1,
                linecolor=style.GREY,
                linewidth=0.5 if self.is_stacked else 0.8,
                medianprops={"color": "black"},
                flierprops={"marker": ".", "markersize": 1.5, "mfc": "#999999", "mec": "none"},
                ax=axes,
            )
        best = self.files.best_history(self.subject, "miscalibration")
        means = self.files.plain_metric(self.subject, "miscalibration")
        mean_line = self.palette.line(self.subject) | {"zorder": 4}
        axis.plot(axes, means, mean_line, "test mean", starred=best)
        axis.format(axes)
        title = self.subject
        if best:
            title += f": lowest mean at {best.label(self.experiment.study.window_size)}"
        axes.set(ylabel=self.files.axis_label("miscalibration"), title=title)

    def _miscalibration_per_user(self, axis: HistoryAxis) -> tuple[np.ndarray, np.ndarray]:
        """Return the x and the y of every user at every length, as a mean over seeds."""
        metric_index = self.experiment.metrics.per_user.index("miscalibration")
        positions, values = [np.empty(0)], [np.empty(0)]
        for history in self.experiment.histories:
            result = self.files.trial_results[self.subject, history.name, 1].on("test")
            if result:
                per_user = without_nan(result.values[0, metric_index])
                values.append(per_user)
                positions.append(np.full(len(per_user), axis.position(history)))
        return np.concatenate(positions), np.concatenate(values)

    def _draw_ndcg(self, axes: Axes) -> None:
        axis = HistoryAxis(self.experiment, max_ticks=16 if self.is_stacked else 7)
        for metric, name, line_style in (
            ("ndcg", "test mean", self.palette.line(self.subject)),
            ("valid_ndcg", "validation mean", self.palette.line(self.subject, variant=1)),
        ):
            rows = self.files.plain_metric(self.subject, metric)
            axis.plot(axes, rows, line_style, name, self.files.best_history(self.subject, metric))
        axis.format(axes)
        axes.set_ylabel(self.files.axis_label("ndcg"))

    def caption(self) -> str:
        has_stars = compares_histories(self.experiment)
        return paragraph(
            f"Miscalibration of {self.subject} {where_measured(self.experiment)} at each window "
            "length.",
            "A box holds the middle half of users, its whiskers end at the last user within 1.5 "
            "times its height, and the line joins the means. The second panel has NDCG.",
            about_intervals(self.experiment, ["miscalibration", "ndcg"]),
            "A star marks the best mean of each line." if has_stars else "",
        )


class ChangeFigure(StudyFigure):
    """The relative change in NDCG and in miscalibration from each length to the next."""

    @property
    def metrics(self) -> list[str]:
        return [name for name in ("ndcg", "miscalibration") if name in self.experiment.metrics]

    def draw(self) -> Figure:
        import seaborn as sns

        figure, grid = style.canvas(1, 1, height=2.8)
        axes = grid[0, 0]
        axis = HistoryAxis(self.experiment, max_ticks=16)
        x = [axis.position(history) for history in self.experiment.histories[1:]]
        for number, metric in enumerate(self.metrics):
            means = self.files.plain_metric(self.subject, metric)["mean"].to_numpy()
            percent = 100 * np.diff(means) / np.where(means[:-1] > 0, means[:-1], np.nan)
            if not np.isnan(percent).all():
                line = self.palette.line(self.subject, variant=number)
                line["label"] = self.experiment.metrics.label(metric)
                sns.lineplot(x=x, y=percent, estimator=None, legend=False, ax=axes, **line)
        if axes.has_data():
            axes.axhline(0, color=style.GREY, linewidth=0.8, zorder=1)
            if max(map(abs, axes.get_ylim())) > _LARGE_CHANGE:
                # The first few steps are many times the rest, and would flatten them.
                axes.set_yscale("symlog", linthresh=_LINEAR_UP_TO)
                axes.yaxis.set_major_formatter("{x:g}")
                axes.autoscale_view()
        axis.format(axes)
        axes.set(ylabel="Change from the previous length (%)", title=self.subject)
        style.legend(figure)
        return figure

    def caption(self) -> str:
        metrics = listed([self.experiment.metrics.in_sentence(name) for name in self.metrics])
        return (
            f"The relative change in the mean {metrics} of {self.subject} "
            f"{where_measured(self.experiment)}, from each window length to the next. Where "
            f"changes are large, the scale is logarithmic beyond {_LINEAR_UP_TO}%."
        )
