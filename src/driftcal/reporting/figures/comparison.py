"""A comparison's figures: several studies in one set of panels."""

import polars as pl
from matplotlib.figure import Figure

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.figures import style
from driftcal.reporting.figures.history import curve
from driftcal.reporting.figures.reranking import sweep
from driftcal.reporting.outline import outline_of

_LINES = ("-", "--", ":", "-.")


def draw(
    name: str, studies: dict[str, Experiment], metrics: pl.DataFrame, summary: pl.DataFrame
) -> Figure:
    figure = (
        _history(studies, metrics) if name == "history" else _weights(studies, metrics, summary)
    )
    style.legend(figure)
    return figure


def _history(studies: dict[str, Experiment], metrics: pl.DataFrame) -> Figure:
    """A row of panels for each dataset, in the unit of its smallest window."""
    rows = metrics.filter(pl.col("length").is_not_null(), segment="all", reranker="none")
    datasets = rows["dataset"].unique(maintain_order=True)
    shown = [name for name in ("miscalibration", "ndcg", "evenness") if name in rows["metric"]]
    figure, grid = style.canvas(len(datasets), len(shown), 2.4 * len(datasets))
    models = rows["model"].unique(maintain_order=True).to_list()
    for panels, dataset in zip(grid, datasets, strict=True):
        own = [p for p in studies.values() if p.study.dataset == dataset and p.study.windows]
        unit = min((one.study.windowing.duration for one in own), key=lambda size: size.seconds)
        k = "k" if len({one.study.top_k for one in own}) > 1 else None
        for axes, metric in zip(panels, shown, strict=True):
            lines = rows.filter(dataset=dataset, metric=metric)
            if lines.is_empty():  # This dataset has no categories.
                axes.remove()
                continue
            for (name, model, kind), part in lines.group_by(
                "study", "model", "history", maintain_order=True
            ):
                look = style.series(list(studies).index(name)) | {"markersize": 2.5}
                look["linestyle"] = _LINES[models.index(model) % len(_LINES)]
                history = studies[name].history(kind, part["length"][0])
                look |= {"markerfacecolor": "white"} if history.prefix else {}
                amounts = part["history_days"].to_numpy() * 86_400 * unit.number / unit.seconds
                label = ", ".join(filter(None, (name, model, history.prefix)))
                curve(axes, amounts, part, look, label)
            axes.set(xlabel=f"History ({unit.noun}s)", title=dataset)
            axes.set_ylabel(shared_label(own, metric, k))
    return figure


def shared_label(studies: list[Experiment], metric: str, k: str | None) -> str:
    """A metric's label, with its unit only if the studies that have the metric agree on it."""
    suites = [study.metrics for study in studies if metric in study.metrics]
    labels = {suite.axis_label(metric, k) for suite in suites}
    return labels.pop() if len(labels) == 1 else f"{suites[0].label(metric, k)} (units differ)"


def _weights(
    studies: dict[str, Experiment], metrics: pl.DataFrame, summary: pl.DataFrame
) -> Figure:
    sweeps = [
        (name, one.subject)
        for name, study in studies.items()
        for one in outline_of(study).weight_figures
    ]
    figure, grid = style.canvas(len(sweeps), 3, 2.4 * len(sweeps))
    looks: dict[str, int] = {}
    for panels, (name, label) in zip(grid, sweeps, strict=True):
        sweep(
            panels,
            studies[name],
            label,
            metrics.filter(study=name),
            summary.filter(study=name),
            looks,
        )
        panels[1].set_title(name)
    return figure
