"""Plain sentences on tuning, seeds and intervals, from what a study's tables show was done."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.paper.methods.protocol import ProtocolText, protocol_text
from driftcal.reporting.tables.export import TableLoader
from driftcal.reporting.wording import listed
from driftcal.stats.statistics import ALPHA, RESAMPLES


@dataclass
class Procedure:
    layout: Layout
    tables: TableLoader

    @cached_property
    def protocol_text(self) -> ProtocolText:
        return protocol_text(self.layout.experiment.protocol, self.tables)

    @cached_property
    def _points(self) -> pl.DataFrame:
        """The grid points of the fold that a paper reports. Outside lists have none."""
        return self.tables("tuning").filter(fold=1)

    @cached_property
    def _accuracy(self) -> pl.DataFrame:
        """A row for each plain model at each history, with no mean where it has no results."""
        return self.tables("metrics").filter(segment="all", reranker="none", metric="ndcg")

    @cached_property
    def evaluated(self) -> list[str]:
        """The labels of the models that have results."""
        found = set(self._accuracy.drop_nulls("mean")["model"])
        return [model for model in self.layout.experiment.study.models if model in found]

    @cached_property
    def fitted(self) -> list[str]:
        """Those of them that were fitted here."""
        return [model for model in self.evaluated if model in self._points["model"]]

    @cached_property
    def _tuned(self) -> list[str]:
        grids = self.layout.experiment.study.models
        return [model for model in self.fitted if len(grids[model].points) > 1]

    @property
    def validation_score(self) -> str:
        """The name of the score that tuning went by."""
        metric = self._points["metric"].first() or self.layout.experiment.protocol.tuning_metric
        return self.layout.metric_in_sentence(str(metric))

    def _names(self, models: list[str]) -> str:
        return listed([self.layout.model(model) for model in models])

    def missing_results(self) -> list[str]:
        models = self.layout.experiment.study.models
        with_gaps = set(self._accuracy.filter(pl.col("mean").is_null())["model"])
        sentences = []
        if missing := [model for model in models if model not in self.evaluated]:
            sentences.append(f"There were too few data to evaluate {self._names(missing)}.")
        if partial := [model for model in self.evaluated if model in with_gaps]:
            sentences.append(f"Some histories held too few data for {self._names(partial)}.")
        return sentences

    def tuning(self) -> list[str]:
        sentences = []
        if self._tuned:
            has_histories = any(
                len(self.layout.experiment.histories_of(m)) > 1 for m in self._tuned
            )
            sentences.append(
                f"We tuned {self._names(self._tuned)} by validation {self.validation_score} over "
                f"the values in braces{', for each history' if has_histories else ''}."
            )
        if untuned := [model for model in self.fitted if model not in self._tuned]:
            sentences.append(f"There was no grid to search for {self._names(untuned)}.")
        for model in self._tuned:
            statuses = self._points.filter(model=model)["status"].to_list()
            fits = f"of the {len(statuses):,} fits that tuned {self.layout.model(model)}"
            if dropped := statuses.count("dropped"):
                sentences.append(f"Successive halving ended {dropped:,} {fits} before their time.")
            if failed := statuses.count("failed"):
                sentences.append(f"Numerical failures ruled out {failed:,} {fits}.")
        return sentences

    def seeds(self) -> list[str]:
        seeds = self.layout.experiment.study.seeds
        if len(seeds) == 1:
            return [f"The random seed was {seeds[0]}."]
        repeated = [model for model in self.fitted if self.layout.has_several_seeds(model)]
        single = [model for model in self.fitted if model not in repeated]
        sentences = []
        if repeated:
            is_range = len(seeds) > 2 and seeds == list(range(seeds[0], seeds[-1] + 1))
            named = f"{seeds[0]} to {seeds[-1]}" if is_range else listed(list(map(str, seeds)))
            whose = "" if repeated == self.evaluated else f" of {self._names(repeated)}"
            first = "; tuning used the first" if set(repeated) & set(self._tuned) else ""
            sentences.append(f"The results{whose} are means over the seeds {named}{first}.")
            sentences.append(self.protocol_text.seeds)
        if single:
            sentences.append(f"One run served for {self._names(single)}, which no seed changes.")
        return sentences

    def intervals(self, metrics: list[str]) -> list[str]:
        """A sentence for each kind of interval that one of these metrics has."""
        suite = self.layout.experiment.metrics
        bounded = self.tables("metrics").filter(segment="all").drop_nulls("ci_low")["metric"]
        metrics = [name for name in metrics if name in bounded]
        level, sentences = f"{1 - ALPHA:.0%}", []
        if any(suite[name].per_user for name in metrics):
            sentences.append(
                f"Intervals of means over users are {level} percentile bootstrap intervals from "
                f"{RESAMPLES:,} resamples of the users."
            )
        if overall := [name for name in metrics if not suite[name].per_user]:
            names = listed([self.layout.metric_in_sentence(name) for name in overall])
            sentences.append(f"Intervals of {names} are Student's {level} intervals over seeds.")
        return sentences
