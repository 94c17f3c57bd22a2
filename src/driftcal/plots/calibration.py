"""Lin et al.'s figures: miscalibration over window lengths."""

import numpy as np
from matplotlib.figure import Figure

from driftcal.analysis.segments import KINDS, LEVELS
from driftcal.analysis.wording import history_label
from driftcal.experiment import outcome
from driftcal.metrics.registry import user_metrics
from driftcal.plots import style
from driftcal.plots.history import HistoryAxis
from driftcal.plots.material import Material

_MANY = 20


def boxes(material: Material, model: str) -> Figure:
    study = material.study
    is_wide = len(study.histories) > _MANY
    if is_wide:
        figure, grid = style.canvas(2, 1, 5.2, height_ratios=(3, 2))
    else:
        figure, grid = style.canvas(1, 2, 3.0, width_ratios=(5, 3))
    spread, accuracy = grid.flat
    axis, column = HistoryAxis(study, ticks=16), user_metrics(True).index("miscalibration")
    places = [axis.place(history) for history in study.histories]
    for history, place in zip(study.histories, places, strict=True):
        found = outcome.load(material.paths.outcome(model, history.name, 1), "test")
        values = found.values[0, column] if found else np.empty(0)
        gap = min((abs(other - place) for other in places if other != place), default=place)
        thin = {"linewidth": 0.5 if is_wide else 0.8, "color": style.GREY}
        if (values := values[~np.isnan(values)]).size:
            spread.boxplot(
                values,
                positions=[place],
                widths=0.65 * (min(gap, place / 2) if axis.is_log else gap),
                manage_ticks=False,
                patch_artist=True,
                boxprops={"facecolor": "#d4e8f5", "edgecolor": style.GREY, "linewidth": 0.5},
                medianprops=thin | {"color": "black"},
                whiskerprops=thin,
                capprops=thin,
                flierprops={"marker": ".", "markersize": 1.5, "mfc": "#999999", "mec": "none"},
            )
    best = material.best(model, "miscalibration")
    means = material.plain(model, "miscalibration")
    axis.draw(spread, means, style.series(1) | {"zorder": 4}, "mean", best)
    found_at = f": least at {history_label(best, study.size)}" if best else ""
    spread.set(ylabel=material.label("miscalibration"), title=f"{model}{found_at}")
    for number, metric, name in ((0, "ndcg", "test"), (2, "valid_ndcg", "validation")):
        rows, top = material.plain(model, metric), material.best(model, metric)
        axis.draw(accuracy, rows, style.series(number), f"{name} NDCG", top)
    accuracy.set_ylabel(material.label("ndcg"))
    axis.format(spread)
    if is_wide:
        accuracy.set_xlim(spread.get_xlim())
    (axis if is_wide else HistoryAxis(study, ticks=7)).format(accuracy)
    style.legend(figure)
    return figure


def by_segment(material: Material, model: str) -> Figure:
    figure, grid = style.canvas(1, 2, 2.8, sharey=True)
    axis = HistoryAxis(material.study, ticks=11)
    for axes, kind in zip(grid.flat, KINDS, strict=True):
        for number, level in enumerate(LEVELS):
            cell = model, "miscalibration", f"{kind}_{level}"
            axis.draw(
                axes, material.plain(*cell), style.series(number), level, material.best(*cell)
            )
        axis.format(axes)
        axes.set_title(f"{model}, users by {kind}")
    grid[0, 0].set_ylabel(material.label("miscalibration"))
    style.legend(figure)
    return figure


def change(material: Material, model: str) -> Figure:
    figure, grid = style.canvas(1, 1, 2.8)
    axes, axis = grid[0, 0], HistoryAxis(material.study, ticks=16)
    places = [axis.place(history) for history in material.study.histories]
    for number, metric in enumerate(material.measured("ndcg", "miscalibration")):
        means = material.plain(model, metric)["mean"].to_numpy()
        relative = 100 * np.diff(means) / np.where(means[:-1] > 0, means[:-1], np.nan)
        if not np.isnan(relative).all():
            name = material.label(metric).partition(" (")[0]
            axes.plot(places[1:], relative, label=name, **style.series(number))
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
