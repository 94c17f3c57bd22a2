"""Accuracy against what it costs, for every setting."""

import polars as pl
import seaborn as sns
from matplotlib.figure import Figure

from driftcal.analysis.tables import SETTING
from driftcal.analysis.wording import setting_label
from driftcal.plots import style
from driftcal.plots.study_files import StudyFiles


def frontier(settings: pl.DataFrame, cost: str, lower_is_better: bool) -> pl.DataFrame:
    """The settings that no other beats in both NDCG and `cost`."""
    ordered = settings.sort(cost, "ndcg", descending=[not lower_is_better, True])
    return ordered.filter(pl.col("ndcg") > pl.col("ndcg").cum_max().shift(fill_value=-1))


def tradeoff(files: StudyFiles, cost: str) -> Figure:
    figure, grid = style.canvas(1, 1, 3.4, width=5.6)
    axes, protocol = grid[0, 0], files.protocol
    models, labels = list(protocol.study.models), ["none", *protocol.study.rerankers]
    lower_is_better = protocol.metrics[cost].lower_is_better
    rows = files.metrics.filter(segment="all").pivot("metric", index=list(SETTING), values="mean")
    label_of = {
        one.variant.reranker: one.label for model in models for one in protocol.rerankings(model)
    }
    rows = rows.drop_nulls(["ndcg", cost]).with_columns(label=pl.col("reranker").replace(label_of))
    for (model, label), part in rows.group_by("model", "label", maintain_order=True):
        look = style.series(models.index(model)) | {
            "marker": style.series(labels.index(label))["marker"]
        }
        name = model if label == "none" else f"{model} + {label}"
        style.points(axes, part[cost], part["ndcg"], look, label == "none", name)
    if len(rows):
        x, y = frontier(rows, cost, lower_is_better).select(cost, "ndcg").to_numpy().T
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
        axes.set_title(f"Recommended: {setting_label(vars(chosen))}; {chosen.label}", wrap=True)
    better = "lower" if lower_is_better else "higher"
    axes.set(xlabel=f"{files.label(cost)}, {better} is better", ylabel=files.label("ndcg"))
    style.legend(figure)
    return figure
