"""Plain sentences on missing results, tuning and seeds, from what a study's tables show."""

from functools import cached_property

import polars as pl

from driftcal.counting import listed
from driftcal.models.signal_model import SIGNALS, TOP_ITEMS
from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.tables.export import TableLoader


class TrainingText:
    def __init__(self, layout: Layout, tables: TableLoader) -> None:
        self.layout = layout
        self.experiment = layout.experiment
        # Outside lists have no grid points.
        self._grid_points = tables("tuning")
        if "all" not in layout.reported_folds:
            self._grid_points = self._grid_points.filter(fold=1)
        # A row for each plain model at each history, with no mean where it has no results.
        self._ndcg = tables("metrics").filter(segment="all", reranker="none", metric="ndcg")

    @cached_property
    def evaluated(self) -> list[str]:
        """The labels of the models that have results."""
        with_results = set(self._ndcg.drop_nulls("mean")["model"])
        return [model for model in self.experiment.study.models if model in with_results]

    @cached_property
    def fitted(self) -> list[str]:
        """Those of the evaluated models that were fitted here."""
        return [model for model in self.evaluated if model in self._grid_points["model"]]

    @cached_property
    def tuned(self) -> list[str]:
        """Those of the fitted models that have more than one grid point."""
        grids = self.experiment.study.models
        return [model for model in self.fitted if grids[model].point_count > 1]

    @property
    def tuning_metric(self) -> str:
        """The name of the metric that tuning went by."""
        metric = self._grid_points["metric"].first() or self.experiment.protocol.tuning_metric
        return self.layout.metric_in_sentence(str(metric))

    def missing_results(self) -> list[str]:
        """Return the sentences on the models that had too few data, always or at some history."""
        sentences = []
        missing = [model for model in self.experiment.study.models if model not in self.evaluated]
        if missing:
            sentences.append(f"There were too few data to evaluate {self._names(missing)}.")
        with_gaps = set(self._ndcg.filter(pl.col("mean").is_null())["model"])
        partial = [model for model in self.evaluated if model in with_gaps]
        if partial:
            sentences.append(f"Some histories held too few data for {self._names(partial)}.")
        return sentences

    def signals(self) -> list[str]:
        """Return a sentence for each model that took other models as signals."""
        sentences = []
        for model in self.fitted:
            if signals := self.experiment.signals_of(model):
                is_tuned = len(self.experiment.study.models[model].axes[SIGNALS]) > 1
                took = "tried as further signals" if is_tuned else "took as further signals"
                sentences.append(
                    f"{self.layout.model_name(model)} {took} the top {TOP_ITEMS} items of "
                    f"{self._names(signals)}, with the history and the settings that validation "
                    "chose for each."
                )
        return sentences

    def tuning(self) -> list[str]:
        """Return the sentences on which models were tuned, and on fits that did not finish."""
        grids, sentences = self.experiment.study.models, []
        if self.tuned:
            histories = max(len(self.experiment.histories_of(model)) for model in self.tuned)
            sentences.append(
                f"We tuned {self._names(self.tuned)} by validation {self.tuning_metric} over "
                f"the values in braces{', for each history' if histories > 1 else ''}."
            )
        for model in self.fitted:
            grid = grids[model]
            if grid.is_sampled:
                sentences.append(
                    f"For {self.layout.model_name(model)} we ran {grid.point_count:,} of the "
                    f"{grid.size:,} combinations, drawn once at random."
                )
        untuned = [model for model in self.fitted if grids[model].size == 1]
        if untuned:
            sentences.append(f"There was no grid to search for {self._names(untuned)}.")
        for model in self.tuned:
            statuses = self._grid_points.filter(model=model)["status"].to_list()
            fits = f"of the {len(statuses):,} fits that tuned {self.layout.model_name(model)}"
            if dropped := statuses.count("dropped"):
                sentences.append(f"Successive halving ended {dropped:,} {fits} before their time.")
            if failed := statuses.count("failed"):
                sentences.append(f"Numerical failures ruled out {failed:,} {fits}.")
        return sentences

    def seeds(self, effect_on_split: str) -> list[str]:
        """Return the sentences on seeds, with the protocol's on what a seed does to the split."""
        seeds = self.experiment.study.seeds
        if len(seeds) == 1:
            return [f"The random seed was {seeds[0]}."]
        sentences = []
        averaged = [model for model in self.fitted if self.layout.has_several_seeds(model)]
        if averaged:
            is_range = len(seeds) > 2 and seeds == list(range(seeds[0], seeds[-1] + 1))
            numbers = f"{seeds[0]} to {seeds[-1]}" if is_range else listed(list(map(str, seeds)))
            whose = "" if averaged == self.evaluated else f" of {self._names(averaged)}"
            first = "; tuning used the first" if set(averaged) & set(self.tuned) else ""
            sentences.append(f"The results{whose} are means over the seeds {numbers}{first}.")
            sentences.append(effect_on_split)
        run_once = [model for model in self.fitted if model not in averaged]
        if run_once:
            sentences.append(f"One run served for {self._names(run_once)}, which no seed changes.")
        return sentences

    def _names(self, models: list[str]) -> str:
        return listed([self.layout.model_name(model) for model in models])
