"""Several studies' tables as one, with history in calendar units."""

import polars as pl

from driftcal.analysis.export import read_csv, readable_summary
from driftcal.analysis.wording import history_label
from driftcal.config.studies import Study
from driftcal.paths import StudyPaths
from driftcal.protocols.task import History


def join(studies: dict[str, Study]) -> dict[str, pl.DataFrame]:
    def each(table: str) -> list[pl.DataFrame]:
        return [read_csv(StudyPaths(name).table(f"{table}.csv")) for name in studies]

    datasets = pl.concat(each("dataset"), how="diagonal_relaxed").drop("window_size", "windows")
    joined = {"dataset": datasets.unique(maintain_order=True)}
    for table in ("metrics", "summary"):
        parts = map(_labelled, each(table), studies, studies.values())
        joined[table] = pl.concat(parts, how="diagonal_relaxed")
    return joined


def _labelled(table: pl.DataFrame, name: str, study: Study) -> pl.DataFrame:
    size = study.size
    labels = [
        kind and history_label(History(kind, length), size)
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


def readable(summary: pl.DataFrame, studies: dict[str, Study]) -> pl.DataFrame:
    lengths = {study.top_k for study in studies.values()}
    k = lengths.pop() if len(lengths) == 1 else "k"
    parts = (
        readable_summary(summary.filter(study=name), study.size, k).insert_column(
            0, pl.lit(name).alias("Study")
        )
        for name, study in studies.items()
    )
    return pl.concat(parts, how="diagonal_relaxed")
