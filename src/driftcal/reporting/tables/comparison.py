"""Several studies' tables as one, with history in calendar units."""

from collections.abc import Callable

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.tables.readable import history_labels, readable_summary

SECONDS_PER_DAY = 86_400


def join(
    studies: dict[str, Experiment], read: Callable[[str, str], pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """Return the joined tables dataset, metrics and summary. `read(study, table)` loads a part."""
    datasets = pl.concat([read(study, "dataset") for study in studies], how="diagonal_relaxed")
    joined = {"dataset": datasets.drop("window_size", "windows").unique(maintain_order=True)}
    for table in ("metrics", "summary"):
        parts = [
            _with_study_columns(read(study, table), study, experiment)
            for study, experiment in studies.items()
        ]
        joined[table] = pl.concat(parts, how="diagonal_relaxed")
    return joined


def _with_study_columns(table: pl.DataFrame, name: str, experiment: Experiment) -> pl.DataFrame:
    """Add the columns that tell studies apart, and that make their histories comparable."""
    study, size = experiment.study, experiment.study.window_size
    days_per_window = size.seconds / SECONDS_PER_DAY if size else 0
    return table.select(
        pl.lit(name).alias("study"),
        pl.lit(study.dataset).alias("dataset"),
        pl.all(),
        top_k=pl.lit(study.top_k),
        window_size=pl.lit(str(size) if size else None, pl.String),
        history_label=pl.Series(history_labels(table, experiment), dtype=pl.String),
        history_days=pl.col("length") * days_per_window,
    )


def readable(summary: pl.DataFrame, studies: dict[str, Experiment]) -> pl.DataFrame:
    """Return the joined summary with headings for people. They say @k if `top_k` differs."""
    top_k_differs = len({experiment.study.top_k for experiment in studies.values()}) > 1
    cutoff_label = "k" if top_k_differs else None
    parts = []
    for study, experiment in studies.items():
        part = readable_summary(summary.filter(study=study), experiment, cutoff_label)
        parts.append(part.insert_column(0, pl.lit(study).alias("Study")))
    return pl.concat(parts, how="diagonal_relaxed")
