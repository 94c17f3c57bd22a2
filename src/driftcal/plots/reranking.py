"""Dong et al.'s figures: models side by side, a re-ranker's weight, and the two ranks."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftcal.analysis.wording import history_label, metric_label, setting_label
from driftcal.config.studies import Study
from driftcal.plots import style
from driftcal.plots.history import curve
from driftcal.plots.material import Material
from driftcal.protocols.task import History

_BIAS = ("precision", "hamming", "evenness")
_SCATTERED = 3000


def models(material: Material, _: str) -> Figure:
    rows = material.metrics.filter(segment="all")
    settings = rows.filter(metric="precision").to_dicts()
    figure, grid = style.canvas(1, 3, 0.9 + 0.2 * len(settings), sharey=True)
    order = list(material.study.models)
    for axes, metric in zip(grid.flat, _BIAS, strict=True):
        for place, row in enumerate(rows.filter(metric=metric).to_dicts()):
            if row["mean"] is None:
                continue
            look = style.series(order.index(row["model"]))
            face = look["color"] if row["reranker"] == "none" else "white"
            axes.plot(row["mean"], place, markersize=5, markerfacecolor=face, **look)
            if row["ci_low"] is not None:
                axes.hlines(place, row["ci_low"], row["ci_high"], color=look["color"], zorder=1.9)
        axes.set_xlabel(material.label(metric))
    grid[0, 0].set_yticks(range(len(settings)), list(map(setting_label, settings)))
    grid[0, 0].set_ylim(len(settings) - 0.5, -0.5)
    return figure


def weights(material: Material, label: str) -> Figure:
    figure, grid = style.canvas(1, 3, 2.4)
    sweep(grid[0], material.study, label, material.metrics, material.table("summary"), {})
    style.legend(figure)
    return figure


def sweep(
    panels: Sequence[Axes],
    study: Study,
    label: str,
    metrics: pl.DataFrame,
    summary: pl.DataFrame,
    looks: dict[str, int],
) -> None:
    """Three metrics against one re-ranker's weight. `looks` numbers the lines across calls."""
    reranker, rows = study.rerankers[label], metrics.filter(segment="all")
    cost = "miscalibration" if "miscalibration" in rows["metric"] else "hamming"
    shown = _BIAS if reranker.type == "twra" else ("ndcg", cost, "evenness")
    chosen = summary.filter(pl.col("history").is_not_null(), reranker="none")
    for model, kind, length in chosen.select("model", "history", "length").iter_rows():
        if label not in study.sweeps_of(model):
            continue
        own = rows.filter(pl.col("length").eq_missing(length), model=model, history=kind)
        plain = own.filter(reranker="none").with_columns(weight=0.0)
        for profile in reranker.options.get("profile", [None]):
            swept = own.filter(pl.col("profile").eq_missing(profile), reranker=label)
            line = swept if 0.0 in swept["weight"] else pl.concat([plain, swept])
            history = study.size and history_label(History(kind, length), study.size)
            name = ", ".join(filter(None, (model, history, profile and f"{profile} profile")))
            look = style.series(looks.setdefault(name, len(looks)))
            for axes, metric in zip(panels, shown, strict=True):
                points = line.filter(metric=metric)
                curve(axes, points["weight"].to_numpy(), points, look, name)
    for axes, metric in zip(panels, shown, strict=True):
        axes.set_xlabel(f"Weight of {label}")
        axes.set_ylabel(metric_label(metric, study.top_k, study.calibration.base))


def ranks(material: Material, model: str) -> Figure:
    figure, grid = style.canvas(1, 1, 3.2, width=4.6)
    axes = grid[0, 0]
    with np.load(material.paths.ranks(model)) as pairs:
        for number, size in enumerate(("small", "median", "large") if pairs else ()):
            forward, backward = pairs["forward"][number], pairs["backward"][number]
            some = slice(None, None, -(-len(forward) // _SCATTERED))
            name = f"{size} degree ({pairs['degree'][number]:,.0f})"
            look = style.series(number) | {"markersize": 2, "markeredgewidth": 0, "alpha": 0.6}
            axes.plot(forward[some], backward[some], ls="none", label=name, rasterized=True, **look)
    axes.set_xlabel("Forward rank (the item among the user's)")
    axes.set(ylabel="Backward rank\n(the user among the item's)", title=model)
    if axes.has_data():
        figure.legend(
            loc="outside lower center", ncols=3, markerscale=3, columnspacing=0.5, handletextpad=0
        )
    return figure
