"""Lin et al.'s figures: miscalibration over window lengths."""

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.segments import KINDS, LEVELS
from driftcal.reporting.figures import style
from driftcal.reporting.figures.history import HistoryAxis
from driftcal.reporting.study_files import StudyFiles

_MANY = 20


def boxes(files: StudyFiles, model: str) -> Figure:
    experiment = files.experiment
    is_wide = len(experiment.histories) > _MANY
    if is_wide:
        figure, grid = style.canvas(2, 1, 5.2, height_ratios=(3, 2))
    else:
        figure, grid = style.canvas(1, 2, 3.0, width_ratios=(5, 3))
    spread, accuracy = grid.flat
    axis = HistoryAxis(experiment, ticks=16)
    axis.format(spread)  # The scale sets the boxes' widths.
    places, values = _per_user(files, model, axis)
    if len(values):
        sns.boxplot(
            x=places,
            y=values,
            orient="x",
            native_scale=True,
            width=0.65,
            color=style.PALE,
            saturation=1,
            linecolor=style.GREY,
            linewidth=0.5 if is_wide else 0.8,
            medianprops={"color": "black"},
            flierprops={"marker": ".", "markersize": 1.5, "mfc": "#999999", "mec": "none"},
            ax=spread,
        )
    best = files.best(model, "miscalibration")
    means = files.plain(model, "miscalibration")
    axis.draw(spread, means, style.series(1) | {"zorder": 4}, "mean", best)
    found_at = f": lowest mean at {best.label(experiment.study.window_size)}" if best else ""
    spread.set(ylabel=files.label("miscalibration"), title=f"{model}{found_at}")
    for number, metric, name in ((0, "ndcg", "test"), (2, "valid_ndcg", "validation")):
        rows, top = files.plain(model, metric), files.best(model, metric)
        axis.draw(accuracy, rows, style.series(number), f"{name} NDCG", top)
    accuracy.set_ylabel(files.label("ndcg"))
    axis.format(spread)
    if is_wide:
        accuracy.set_xlim(spread.get_xlim())
    (axis if is_wide else HistoryAxis(experiment, ticks=7)).format(accuracy)
    style.legend(figure)
    return figure


def _per_user(files: StudyFiles, model: str, axis: HistoryAxis) -> tuple[np.ndarray, np.ndarray]:
    """Each user's miscalibration at each length, and that length's place on the axis."""
    row, places, values = files.experiment.metrics.per_user.index("miscalibration"), [], []
    for history in files.experiment.histories:
        trial_result = files.trial_results[model, history.name, 1].on("test")
        measured = trial_result.values[0, row] if trial_result else np.empty(0)
        values.append(measured[~np.isnan(measured)])
        places.append(np.full(len(values[-1]), axis.place(history)))
    return np.concatenate(places), np.concatenate(values)


def by_segment(files: StudyFiles, model: str) -> Figure:
    figure, grid = style.canvas(1, 2, 2.8, sharey=True)
    axis = HistoryAxis(files.experiment, ticks=11)
    for axes, kind in zip(grid.flat, KINDS, strict=True):
        for number, level in enumerate(LEVELS):
            cell = model, "miscalibration", f"{kind}_{level}"
            axis.draw(axes, files.plain(*cell), style.series(number), level, files.best(*cell))
        axis.format(axes)
        axes.set_title(f"{model}, users by {kind}")
    grid[0, 0].set_ylabel(files.label("miscalibration"))
    style.legend(figure)
    return figure


def changed_metrics(experiment: Experiment) -> list[str]:
    return [metric for metric in ("ndcg", "miscalibration") if metric in experiment.metrics]


def change(files: StudyFiles, model: str) -> Figure:
    figure, grid = style.canvas(1, 1, 2.8)
    axes, axis = grid[0, 0], HistoryAxis(files.experiment, ticks=16)
    places = [axis.place(history) for history in files.experiment.histories]
    for number, metric in enumerate(changed_metrics(files.experiment)):
        means = files.plain(model, metric)["mean"].to_numpy()
        relative = 100 * np.diff(means) / np.where(means[:-1] > 0, means[:-1], np.nan)
        if not np.isnan(relative).all():
            look = style.series(number) | {"label": files.experiment.metrics.label(metric)}
            sns.lineplot(x=places[1:], y=relative, estimator=None, legend=False, ax=axes, **look)
    if axes.has_data():
        axes.axhline(0, color=style.GREY, linewidth=0.8, zorder=1)
        if max(map(abs, axes.get_ylim())) > 60:
            # The first few steps are many times the rest, and would flatten them.
            axes.set_yscale("symlog", linthresh=10)
            axes.yaxis.set_major_formatter("{x:g}")
            axes.autoscale_view()
    axis.format(axes)
    axes.set(ylabel="Change from the previous length (%)", title=model)
    style.legend(figure)
    return figure
