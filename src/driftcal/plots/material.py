"""A study's finished tables, as the figures ask for them."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from driftcal.analysis.export import read_csv
from driftcal.analysis.wording import metric_label
from driftcal.config.studies import Study
from driftcal.paths import StudyPaths
from driftcal.protocols.task import History


@dataclass
class Material:
    study: Study
    paths: StudyPaths
    has_categories: bool

    def table(self, name: str) -> pl.DataFrame:
        return read_csv(self.paths.table(f"{name}.csv"))

    @cached_property
    def metrics(self) -> pl.DataFrame:
        return self.table("metrics")

    @cached_property
    def _best(self) -> pl.DataFrame:
        return self.table("best").filter(reranker="none")

    def plain(self, model: str, metric: str, segment: str = "all") -> pl.DataFrame:
        return self.metrics.filter(model=model, reranker="none", segment=segment, metric=metric)

    def best(self, model: str, metric: str, segment: str = "all") -> History | None:
        row = self._best.filter(model=model, segment=segment, metric=metric).row(0, named=True)
        return History(row["history"], row["length"]) if row["history"] else None

    def measured(self, *metrics: str) -> list[str]:
        return [name for name in metrics if self.has_categories or name != "miscalibration"]

    def label(self, metric: str) -> str:
        return metric_label(metric, self.study.top_k, self.study.calibration.base)
