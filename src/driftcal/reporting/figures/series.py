"""What a plot shows: series of rows from the table `metrics`."""

from dataclasses import dataclass, field

import polars as pl

from driftcal.protocols.histories.base import History
from driftcal.reporting.figures.style import Style
from driftcal.rerankers.rerankings import PLAIN, RerankerKey, Reranking


@dataclass
class Series:
    """One line, or one set of marks, in every panel of a plot."""

    name: str
    style: Style
    #: Its rows for all metrics, in the order in which a line joins them.
    rows: pl.DataFrame
    #: By metric, the history that gets a star.
    starred: dict[str, History | None] = field(default_factory=dict)


def setting_rows(
    metrics: pl.DataFrame, model: str, reranker_key: RerankerKey = PLAIN
) -> pl.DataFrame:
    """Return the rows of a model with one re-ranker setting, over all users."""
    matches_key = [
        pl.col(column).eq_missing(value) for column, value in reranker_key._asdict().items()
    ]
    return metrics.filter(*matches_key, model=model, segment="all")


def sweep_rows(
    metrics: pl.DataFrame, model: str, rerankings: list[Reranking], starts_at_plain_model: bool
) -> pl.DataFrame:
    """Return the rows of settings that differ in their weight, from the least weight up."""
    by_weight = sorted(rerankings, key=lambda reranking: reranking.reranker_key.weight or 0)
    parts = [setting_rows(metrics, model, reranking.reranker_key) for reranking in by_weight]
    if starts_at_plain_model:
        parts.insert(0, setting_rows(metrics, model).with_columns(weight=0.0))
    return pl.concat(parts)
