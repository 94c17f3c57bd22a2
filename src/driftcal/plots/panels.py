"""A comparison's figures: several studies in one set of panels."""

import polars as pl
from matplotlib.figure import Figure

from driftcal.analysis.wording import metric_label
from driftcal.config.studies import Study
from driftcal.plots import style
from driftcal.plots.history import curve
from driftcal.plots.reranking import sweep

_LINES = ("-", "--", ":", "-.")


def draw(
    name: str, studies: dict[str, Study], metrics: pl.DataFrame, summary: pl.DataFrame
) -> Figure:
    figure = (
        _history(studies, metrics) if name == "history" else _weights(studies, metrics, summary)
    )
    style.legend(figure)
    return figure


def _history(studies: dict[str, Study], metrics: pl.DataFrame) -> Figure:
    """A row of panels for each dataset, in the unit of its smallest window."""
    rows = metrics.filter(pl.col("length").is_not_null(), segment="all", reranker="none")
    datasets = rows["dataset"].unique(maintain_order=True)
    shown = [name for name in ("miscalibration", "ndcg", "evenness") if name in rows["metric"]]
    figure, grid = style.canvas(len(datasets), len(shown), 2.4 * len(datasets))
    models = rows["model"].unique(maintain_order=True).to_list()
    for panels, dataset in zip(grid, datasets, strict=True):
        own = [study for study in studies.values() if study.dataset == dataset and study.windows]
        unit = min((study.cut.step for study in own), key=lambda size: size.seconds)
        k = own[0].top_k if len({study.top_k for study in own}) == 1 else "k"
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
                look |= {"markerfacecolor": "white"} if kind == "decay" else {}
                amounts = part["history_days"].to_numpy() * 86_400 * unit.number / unit.seconds
                label = f"{name}, {model}" + (", half-life" if kind == "decay" else "")
                curve(axes, amounts, part, look, label)
            axes.set(xlabel=f"History ({unit.noun}s)", title=dataset)
            axes.set_ylabel(metric_label(metric, k, own[0].calibration.base))
    return figure


def _weights(studies: dict[str, Study], metrics: pl.DataFrame, summary: pl.DataFrame) -> Figure:
    sweeps = [(name, label) for name, study in studies.items() for label in study.rerankers]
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
