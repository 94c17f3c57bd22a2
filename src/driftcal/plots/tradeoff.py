"""Accuracy against what it costs, for every setting."""

import polars as pl
from matplotlib.figure import Figure

from driftcal.analysis.tables import SETTING
from driftcal.analysis.wording import setting_label
from driftcal.files import read_json
from driftcal.metrics.registry import LOWER_IS_BETTER
from driftcal.plots import style
from driftcal.plots.material import Material


def frontier(settings: pl.DataFrame, cost: str) -> pl.DataFrame:
    """The settings that no other beats in both NDCG and `cost`."""
    ordered = settings.sort(cost, "ndcg", descending=[cost not in LOWER_IS_BETTER, True])
    return ordered.filter(pl.col("ndcg") > pl.col("ndcg").cum_max().shift(fill_value=-1))


def tradeoff(material: Material, cost: str) -> Figure:
    figure, grid = style.canvas(1, 1, 3.4, width=5.6)
    axes, study = grid[0, 0], material.study
    rows = material.metrics.filter(segment="all").pivot(
        "metric", index=list(SETTING), values="mean"
    )
    rows = rows.drop_nulls(["ndcg", cost])
    for (model, reranker), part in rows.group_by("model", "reranker", maintain_order=True):
        colour = style.series(list(study.models).index(model))["color"]
        marker = style.series(["none", *study.rerankers].index(reranker))["marker"]
        is_plain = reranker == "none"
        axes.plot(
            *(part[name].to_numpy() for name in (cost, "ndcg")),
            linestyle="none",
            color=colour,
            marker=marker,
            markersize=4.5 if is_plain else 3.5,
            markerfacecolor=colour if is_plain else "none",
            markeredgewidth=0.7,
            label=model if is_plain else f"{model} + {reranker}",
        )
    if len(rows):
        line = frontier(rows, cost).select(cost, "ndcg").to_numpy().T
        axes.plot(*line, color=style.GREY, linewidth=1, zorder=1.9, label="frontier")
    verdict = read_json(material.paths.verdict)
    marks = {
        "baseline": {"marker": "X", "markersize": 9, "color": "white"},
        "recommended": {"markersize": 15, "color": "#F0E442"},
    }
    for role, look in marks.items():
        if verdict[role] and verdict[role][cost] is not None:
            axes.plot(verdict[role][cost], verdict[role]["ndcg"], label=role, **style.STAR | look)
    if chosen := verdict["recommended"]:
        axes.set_title(f"Recommended: {setting_label(chosen)}; {chosen['label']}", wrap=True)
    better = "lower" if cost in LOWER_IS_BETTER else "higher"
    axes.set(xlabel=f"{material.label(cost)}, {better} is better", ylabel=material.label("ndcg"))
    style.legend(figure)
    return figure
