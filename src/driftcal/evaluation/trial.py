"""The path from a split to its metrics: tune, fit, make the lists, and measure them.

The workflow calls `tune` and `evaluate`. The Python API calls `tune` and `fit`, and then leaves it
to its user to call the last two steps, which are the same `all_lists` and `MetricSuite.measure`.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from driftcal.datasets.log import Ids
from driftcal.errors import TooLittleDataError
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.fitting import Fitter, ModelSpec
from driftcal.evaluation.rank_pairs import rank_pairs
from driftcal.evaluation.trial_result import SeedResult
from driftcal.evaluation.tuning import Tuning, tune
from driftcal.limits import DEFAULT_MEMORY_GB
from driftcal.models.base import Ablation, Model
from driftcal.models.scoring import Scorer
from driftcal.models.validation import Validation
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import SampleLoader
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.rerankers.lists import all_lists, listed_scores

log = logging.getLogger(__name__)


@dataclass
class Trial:
    """One model, with its whole grid, on one history.

    For each fold, call `tune`, and then `fit` or `evaluate`. Take the folds from the oldest on. One
    fold's test period is the next one's validation period, and the trial then reuses the fit and
    the lists that it has made for that period.
    """

    experiment: Experiment
    #: The model's label.
    model: str
    history: History
    load_sample: SampleLoader
    ids: Ids
    #: The dataset's items by categories.
    categories: csr_array | None
    memory_gb: float = DEFAULT_MEMORY_GB
    #: Items that no list of the test may hold.
    unavailable: np.ndarray | None = None
    #: If the model takes other models as signals, it puts those into a grid point, for a fold.
    fill_in_signals: Callable[[dict[str, Any], int], dict[str, Any]] | None = None
    #: For the figure of forward against backward ranks. The first seed's test fills it.
    ranks: dict[str, np.ndarray] = field(default_factory=dict)
    _across_folds: dict[str, Any] = field(default_factory=dict)
    _fitter: Fitter | None = None
    #: By sample and seed, a test result that the next fold may take for its validation.
    _reusable: dict[tuple[str, int], tuple[ModelSpec, SeedResult]] = field(default_factory=dict)

    def grid_points(self, fold: int) -> list[dict[str, Any]]:
        points = self.experiment.models[self.model].points
        if self.fill_in_signals is None:
            return points
        return [self.fill_in_signals(point, fold) for point in points]

    def tune(self, fold: int, threads: int = 1, checkpoints: Path | None = None) -> Tuning:
        """Search the model's grid on the fold's validation split, with the study's first seed."""
        context, fitter = self._prepare(fold, "validation", self.experiment.study.seeds[0])
        kind = self.experiment.models[self.model].type
        validation = Validation(context.task, context.k)
        return tune(kind, self.grid_points(fold), validation, fitter, threads, checkpoints)

    def fit(self, spec: ModelSpec, fold: int, split: str, seed: int) -> tuple[Model, Context]:
        """Return the model that is evaluated on a split, and the context to make its lists in."""
        context, fitter = self._prepare(fold, split, seed)
        if context.task.is_empty:
            raise TooLittleDataError("too little data to train, validate and test on")
        validation = None
        if self._uses_early_stopping(spec, split):
            task = context.task
            if split == "test":
                task = self._prepare(fold, "validation", seed)[0].task
            validation = Validation(task, context.k)
        fitted = fitter.fit(spec, validation)
        fitter.keep("evaluated", fitted)
        return fitted.model, context

    def evaluate(self, spec: ModelSpec, fold: int) -> Iterator[SeedResult]:
        """Yield the results of each seed on both splits, leaving out those with too little data."""
        seeds = self.experiment.study.seeds
        if self.experiment.protocol.has_cutoff and not spec.build().stochastic:
            seeds = seeds[:1]  # A seed changes neither the split nor the model.
        for seed in seeds:
            for split in SPLITS:
                key = self._sample_name(fold, split), seed
                result = self._reused(key, spec, split) or self._measure(spec, fold, split, seed)
                if result is None:
                    continue
                if split == "test" and fold > 1:
                    self._reusable[key] = spec, result
                yield result
                del result  # Or everyone's lists would stay in memory while the next are made.

    def _sample_name(self, fold: int, split: str) -> str:
        return self.experiment.protocol.sample_name(self.history, fold, split)

    def _prepare(self, fold: int, split: str, seed: int) -> tuple[Context, Fitter]:
        """Return a split's context, and a fitter for its training rows."""
        sample = self.load_sample(self._sample_name(fold, split))
        with_ids = SampleWithIds(sample, self.ids, self.categories)
        events = self.experiment.events_of(self.model)
        context = self.experiment.protocol.context(
            with_ids, self.history, fold, split, seed, events
        )
        training = context.task.training
        training.across_folds = self._across_folds
        if split == "test":
            training.unavailable = self.unavailable
        # The seed is derived from all that decides the rows, so equal seeds mean equal rows.
        if self._fitter is None or self._fitter.training.seed != training.seed:
            self._fitter = Fitter(training, self.memory_gb)
        context.task.training = self._fitter.training
        return context, self._fitter

    def _uses_early_stopping(self, spec: ModelSpec, split: str) -> bool:
        """Return whether the fit may stop early by its validation score."""
        if not self.experiment.protocol.refits:
            return True  # One model serves for both splits.
        # Otherwise it trains for the tuned epochs, if tuning has found any.
        return split == "validation" and spec.epochs is None

    def _reused(self, key: tuple[str, int], spec: ModelSpec, split: str) -> SeedResult | None:
        """Return the older fold's test result on that sample, if it came from the same model."""
        if key not in self._reusable:
            return None
        older_spec, result = self._reusable.pop(key)
        early_stopping = self._uses_early_stopping(spec, split)
        if not spec.gives_same_model(older_spec, early_stopping, other_early_stopping=False):
            return None
        return replace(result, split=split)

    def _measure(self, spec: ModelSpec, fold: int, split: str, seed: int) -> SeedResult | None:
        """Fit the model, make the lists of every re-ranker setting, and measure them."""
        try:
            model, context = self.fit(spec, fold, split, seed)
        except TooLittleDataError as error:
            log.warning("fold %d, seed %d, %s: %s", fold, seed, split, error)
            return None
        experiment, task = self.experiment, context.task
        scorer = Scorer(model, task)
        if split == "test" and not self.ranks and experiment.compares_ranks(self.model):
            self.ranks = rank_pairs(scorer)
        lists = all_lists(scorer, experiment.rerankings(self.model), context)
        values = np.array(
            [experiment.metrics.measure(of_setting[task.audience], context) for of_setting in lists]
        )
        plain_ndcg = values[0, experiment.metrics.per_user.index("ndcg")]
        log.info("fold %d, seed %d, %s: ndcg %.4f", fold, seed, split, np.nanmean(plain_ndcg))
        result = SeedResult(split, seed, context.with_ids.sample, lists, task.audience, values)
        if model.learned_history:
            result.ablations = self._ablations(model, context, self._sample_name(fold, split))
        if experiment.study.save_scores:
            result.scores = listed_scores(scorer, lists)
        return result

    def _ablations(
        self, model: Model, context: Context, sample_name: str
    ) -> dict[Ablation, np.ndarray]:
        """Return each user's NDCG when the model is fitted again without something that it uses.

        The two newest periods get every ablation, and older ones only that without time.
        """
        is_among_newest = sample_name in [self._sample_name(1, split) for split in SPLITS]
        lengths = self.experiment.study.windowing.lengths
        ndcg_by_ablation = {}
        for ablation, ablated in model.ablations(lengths, is_among_newest):
            lists = Scorer(ablated, context.task).lists(context.k, context.task.audience)
            ndcg = self.experiment.metrics["ndcg"].measure(lists, context)
            ndcg_by_ablation[ablation] = ndcg
            without = f"{ablation.without} {ablation.length or ''}".strip()
            log.info("without %s: ndcg %.4f", without, np.nanmean(ndcg))
            del ablated  # Or it would stay in memory while the next one is fitted.
        return ndcg_by_ablation
