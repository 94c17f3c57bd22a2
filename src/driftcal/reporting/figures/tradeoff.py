"""Accuracy against what it costs, for every setting."""

import numpy as np
import polars as pl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftcal.reporting.figures import style
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.wording import setting_label, variant_label

_LABELLED = 7


def frontier(settings: pl.DataFrame, cost: str, lower_is_better: bool) -> pl.DataFrame:
    """The settings that no other beats in both NDCG and `cost`."""
    ordered = settings.sort(cost, "ndcg", descending=[not lower_is_better, True])
    return ordered.filter(pl.col("ndcg") > pl.col("ndcg").cum_max().shift(fill_value=-1))


def _number_points(axes: Axes, best: pl.DataFrame, cost: str, files: StudyFiles) -> str:
    """Number a few of the frontier's points, spread along it, and return the key to them."""
    values, lines = best[cost].to_numpy(), ["On the frontier:"]
    wanted = np.linspace(values[0], values[-1], _LABELLED)
    for number, place in enumerate(np.unique(np.abs(values - wanted[:, None]).argmin(axis=1)), 1):
        row = best.row(int(place), named=True)
        above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center", "size": "small"}
        axes.annotate(str(number), (row[cost], row["ndcg"]), zorder=6, **above)  # type: ignore[arg-type]
        history = files.experiment.history(row["history"], row["length"]).label(
            files.experiment.study.window_size
        )
        lines += [
            f"{number}  {row['model']}, {history}",
            *filter(str.strip, [f"    {variant_label(row, files.experiment)}"]),
        ]
    axes.margins(y=0.1)
    return "\n".join(lines)


def tradeoff(files: StudyFiles, cost: str) -> Figure:
    figure, grid = style.canvas(1, 2, 3.4, width_ratios=(5, 2))
    (axes, beside), experiment = grid[0], files.experiment
    models, labels = list(experiment.study.models), ["none", *experiment.study.rerankers]
    lower_is_better = experiment.metrics[cost].lower_is_better
    rows = files.settings
    label_of = {
        one.variant.reranker: one.label for model in models for one in experiment.rerankings(model)
    }
    rows = rows.drop_nulls(["ndcg", cost]).with_columns(label=pl.col("reranker").replace(label_of))
    for (model, label), part in rows.group_by("model", "label", maintain_order=True):
        look = style.series(models.index(model)) | {
            "marker": style.series(labels.index(label))["marker"]
        }
        name = model if label == "none" else f"{model} + {label}"
        style.points(axes, part[cost], part["ndcg"], look, label == "none", name)
    key = ""
    if len(rows):
        best = frontier(rows, cost, lower_is_better)
        x, y = best.select(cost, "ndcg").to_numpy().T
        key = _number_points(axes, best, cost, files)
        thin = {"color": style.GREY, "linewidth": 1, "zorder": 0.9}
        sns.lineplot(x=x, y=y, estimator=None, label="frontier", legend=False, ax=axes, **thin)
    marks = {
        "baseline": (files.verdict.baseline, {"marker": "X", "markersize": 9, "color": "white"}),
        "recommended": (files.verdict.recommended, {"markersize": 15, "color": "#F0E442"}),
    }
    for role, (setting, mark) in marks.items():
        if setting and setting.value(cost) is not None:
            axes.plot(setting.value(cost), setting.ndcg, label=role, **style.STAR | mark)
    if chosen := files.verdict.recommended:
        figure.suptitle(
            f"Recommended: {setting_label(vars(chosen), experiment)}; {chosen.label}", size="medium"
        )
    better = "lower" if lower_is_better else "higher"
    axes.set(xlabel=f"{files.label(cost)}, {better} is better", ylabel=files.label("ndcg"))
    beside.set_axis_off()
    beside.text(0, 1, key, va="top", size="x-small", linespacing=1.4, in_layout=False)
    style.legend(figure)
    return figure
