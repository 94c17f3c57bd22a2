"""A study's finished files, as the figures and the report ask for them."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from driftcal.datasets import storage
from driftcal.datasets.log import Ids
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.segments import Grouping, from_table
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.protocols.histories.base import History
from driftcal.protocols.tasks.caching import Caching
from driftcal.reporting.tables.export import read_csv, read_text_csv
from driftcal.reporting.tables.result_tables import means_by_setting
from driftcal.verdict.result import TestedSetting, Verdict


@dataclass
class StudyFiles(Caching):
    experiment: Experiment
    #: The files in the study's folder `tables`.
    tables: list[Path]
    #: By model, name of the history, and fold.
    trial_results: dict[tuple[str, str, int], TrialResultFile] = field(default_factory=dict)
    #: Snakemake's graph of the study's jobs.
    graph: Path | None = None
    #: The study's segments.parquet, and its dataset's IDs.
    segments: Path | None = None
    ids: Path | None = None

    @cached_property
    def _paths(self) -> dict[str, Path]:
        return {path.name: path for path in self.tables}

    def has_table(self, name: str) -> bool:
        return f"{name}.csv" in self._paths

    def table(self, name: str) -> pl.DataFrame:
        return read_csv(self._paths[f"{name}.csv"])

    def table_as_text(self, name: str) -> pl.DataFrame:
        """Return a table in which every cell is text, so that IDs stay as they are."""
        return read_text_csv(self._paths[f"{name}.csv"])

    @property
    def has_verdict(self) -> bool:
        return "verdict.json" in self._paths

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict.model_validate_json(self._paths["verdict.json"].read_bytes())

    @property
    def recommended(self) -> TestedSetting | None:
        """The verdict's setting, or None if there is no verdict or it recommends nothing."""
        return self.verdict.recommended if self.has_verdict else None

    @cached_property
    def dataset_ids(self) -> Ids:
        assert self.ids
        return Ids.load(self.ids)

    def groupings(self, fold: int = 1, split: str = "test") -> list[Grouping]:
        """Return how the users were divided into segments in that period."""

        def read() -> list[Grouping]:
            assert self.segments
            rows = storage.scan(self.segments)
            if self.experiment.protocol.has_cutoff:
                rows = rows.filter(fold=fold, split=split).drop("fold", "split")
            return from_table(storage.collect(rows), self.dataset_ids)

        return self.cached((fold, split), read)

    def judged_segments(self, grouping: Grouping, most: int) -> list[str]:
        """Return at most so many of the largest segments that are not too small to judge."""
        rows = self.metrics.filter(pl.col("segment").is_in(list(grouping.members)), metric="ndcg")
        sizes = rows.group_by("segment", maintain_order=True).agg(pl.max("users"))
        judged = sizes.filter(pl.col("users") >= self.experiment.min_users)
        largest = judged.sort("users", descending=True, maintain_order=True).head(most)
        return [name for name in grouping.members if name in largest["segment"]]

    @cached_property
    def metrics(self) -> pl.DataFrame:
        return self.table("metrics")

    @cached_property
    def means_by_setting(self) -> pl.DataFrame:
        return means_by_setting(self.metrics)

    def plain_metric(self, model: str, metric: str, segment: str = "all") -> pl.DataFrame:
        """Return a metric of the model with no re-ranker, with a row for each history."""
        return self.metrics.filter(model=model, reranker="none", segment=segment, metric=metric)

    @cached_property
    def _best(self) -> pl.DataFrame:
        return self.table("best").filter(reranker="none")

    def best_history(self, model: str, metric: str, segment: str = "all") -> History | None:
        """Return the plain model's best history, or None if it has no values or only one."""
        if len(self.experiment.histories_of(model)) < 2:
            return None
        row = self._best.filter(model=model, segment=segment, metric=metric).row(0, named=True)
        return self.experiment.history(row["history"], row["length"]) if row["history"] else None

    def axis_label(self, metric: str) -> str:
        return self.experiment.metrics.axis_label(metric)

    def axis_label_with_direction(self, metric: str) -> str:
        better = "lower" if self.experiment.metrics[metric].lower_is_better else "higher"
        return f"{self.axis_label(metric)}, {better} is better"
