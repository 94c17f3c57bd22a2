"""Tables as people read them in the report and in LaTeX, with headings and rounded numbers."""

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import setting_label


def format_cell(value: object) -> str:
    """Return a value as text, with a float rounded and thousands set apart."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) < 1 else f"{value:,.3f}"
    if type(value) is int:  # A bool is an int too, but it is no count.
        return f"{value:,}"
    return str(value)


def readable_dataset(dataset: pl.DataFrame) -> pl.DataFrame:
    """Return the sizes in the table `dataset`, with its sparsity in percent."""
    sparsity = pl.format("{}%", (100 * pl.col("sparsity")).round(2))
    sizes = dataset.select(
        "dataset", "users", "items", "categories", "interactions", sparsity=sparsity
    )
    return sizes.rename(str.capitalize)


def readable_summary(
    summary: pl.DataFrame, experiment: Experiment, k: str | None = None
) -> pl.DataFrame:
    """Return the table `summary` with its settings in words, and only its main metrics.

    `k` stands for the length of the lists in the headings, where several studies differ in it.
    """
    rows = summary.to_dicts()
    columns: dict[str, object] = {"Model": [setting_label(row, experiment) for row in rows]}
    if experiment.study.window_size:
        columns["History"] = history_labels(summary, experiment)
    suite = experiment.metrics
    places = {
        name: metric.summary_place
        for name, metric in suite.at_top_k.items()
        if metric.summary_place is not None
    }
    for name in sorted(places, key=lambda name: places[name]):
        columns[suite.label(name, k)] = summary[name]
    return pl.DataFrame(columns)


def history_labels(table: pl.DataFrame, experiment: Experiment) -> list[str | None]:
    """Return each row's history in calendar units, or None where it has none."""
    return [
        experiment.history(kind, length).label(experiment.study.window_size) if kind else None
        for kind, length in table.select("history", "length").iter_rows()
    ]
