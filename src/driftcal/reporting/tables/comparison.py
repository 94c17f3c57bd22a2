"""Several studies' tables as one, with history in calendar units."""

from collections.abc import Callable

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.tables.export import readable_summary


def join(
    studies: dict[str, Experiment], read: Callable[[str, str], pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """`read` gives a study's table by their names."""
    datasets = pl.concat([read(name, "dataset") for name in studies], how="diagonal_relaxed")
    joined = {"dataset": datasets.drop("window_size", "windows").unique(maintain_order=True)}
    for table in ("metrics", "summary"):
        parts = [_labelled(read(name, table), name, study) for name, study in studies.items()]
        joined[table] = pl.concat(parts, how="diagonal_relaxed")
    return joined


def _labelled(table: pl.DataFrame, name: str, experiment: Experiment) -> pl.DataFrame:
    study, size = experiment.study, experiment.study.window_size
    labels = [
        kind and experiment.history(kind, length).label(size)
        for kind, length in table.select("history", "length").iter_rows()
    ]
    return table.select(
        pl.lit(name).alias("study"),
        pl.lit(study.dataset).alias("dataset"),
        pl.all(),
        top_k=pl.lit(study.top_k),
        window_size=pl.lit(size and str(size), pl.String),
        history_label=pl.Series(labels, dtype=pl.String),
        history_days=pl.col("length") * (size.seconds / 86_400 if size else 0),
    )


def readable(summary: pl.DataFrame, studies: dict[str, Experiment]) -> pl.DataFrame:
    k = "k" if len({experiment.study.top_k for experiment in studies.values()}) > 1 else None
    parts = (
        readable_summary(summary.filter(study=name), experiment, k).insert_column(
            0, pl.lit(name).alias("Study")
        )
        for name, experiment in studies.items()
    )
    return pl.concat(parts, how="diagonal_relaxed")
