"""A study's finished files, as the figures and the report ask for them."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.protocols.histories.base import History
from driftcal.reporting.tables.export import read_csv
from driftcal.reporting.tables.result_tables import SETTING
from driftcal.verdict.result import TestedSetting, Verdict


@dataclass
class StudyFiles:
    experiment: Experiment
    tables: list[Path]
    trial_results: dict[tuple[str, str, int], TrialResultFile] = field(default_factory=dict)
    #: Snakemake's graph of the study's jobs.
    graph: Path | None = None

    def path(self, name: str) -> Path | None:
        return next((path for path in self.tables if path.name == name), None)

    def table(self, name: str) -> pl.DataFrame:
        path = self.path(f"{name}.csv")
        assert path, f"the protocol has no table {name}"
        return read_csv(path)

    @cached_property
    def verdict(self) -> Verdict:
        path = self.path("verdict.json")
        assert path, "the protocol has no verdict"
        return Verdict.model_validate_json(path.read_bytes())

    @property
    def recommended(self) -> TestedSetting | None:
        """None if the protocol has no verdict, or the verdict recommends nothing."""
        return self.verdict.recommended if self.path("verdict.json") else None

    @cached_property
    def metrics(self) -> pl.DataFrame:
        return self.table("metrics")

    @cached_property
    def settings(self) -> pl.DataFrame:
        """A row for each setting, with a column for each metric."""
        return self.metrics.filter(segment="all").pivot(
            "metric", index=list(SETTING), values="mean"
        )

    def histories_to_show(self) -> pl.DataFrame:
        """Each plain model at the verdict's history if it has that, and else at its own best."""
        rows = self.table("summary").filter(reranker="none")
        if not (chosen := self.recommended):
            return rows
        shown = self.verdict.best_histories.copy()
        history = self.experiment.history(chosen.history, chosen.length)
        shown |= {model: chosen for model, own in self.experiment.trials if own == history}
        # The verdict names no history for a model that has one of its own, such as blend.
        columns = [
            (model, shown[model].history, shown[model].length, "none")
            if model in shown
            else (model, kind, length, "none")
            for model, kind, length in rows.select("model", "history", "length").iter_rows()
        ]
        return pl.DataFrame(columns, {key: SETTING[key] for key in list(SETTING)[:4]}, orient="row")

    @cached_property
    def _best(self) -> pl.DataFrame:
        return self.table("best").filter(reranker="none")

    def plain(self, model: str, metric: str, segment: str = "all") -> pl.DataFrame:
        return self.metrics.filter(model=model, reranker="none", segment=segment, metric=metric)

    def best(self, model: str, metric: str, segment: str = "all") -> History | None:
        """None if the model has no values, or only one history and so none to be better than."""
        if len(self.experiment.histories_of(model)) < 2:
            return None
        row = self._best.filter(model=model, segment=segment, metric=metric).row(0, named=True)
        return self.experiment.history(row["history"], row["length"]) if row["history"] else None

    def label(self, metric: str) -> str:
        return self.experiment.metrics.axis_label(metric)
