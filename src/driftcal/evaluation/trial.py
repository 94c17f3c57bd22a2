"""The path from a split to its metrics: tune, fit, make the lists, and measure them.

The workflow calls `tune` and `evaluate`. The Python API calls `tune` and `fit`, and then leaves it
to its user to call the last two steps, which are the same `all_lists` and `MetricSuite.measure`.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from driftcal.datasets.log import Ids
from driftcal.errors import TooLittleDataError
from driftcal.evaluation.cache import PeriodCaches
from driftcal.evaluation.diagnostic_users import sampled_context, sampled_places
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.fitting import Fitter, ModelSpec
from driftcal.evaluation.rank_pairs import rank_pairs
from driftcal.evaluation.split_lists import SplitLists
from driftcal.evaluation.trial_result import SeedResult
from driftcal.evaluation.tuning import NUMERICAL_ERRORS, Point, Tuning, tune
from driftcal.limits import DEFAULT_MEMORY_GB
from driftcal.models.ablations import Ablation, ablation_groups
from driftcal.models.base import Model
from driftcal.models.registry import MODELS
from driftcal.models.scoring import Scorer
from driftcal.models.validation import Validation
from driftcal.protocols.base import SPLITS
from driftcal.protocols.forward import period_of
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import SampleLoader
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds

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
    #: By the name of a sample, where other jobs and runs find what is made on it.
    caches: Callable[[str], PeriodCaches] = lambda sample_name: PeriodCaches()
    #: The number of blocks of users that other jobs are to make lists for.
    block_count: int = 1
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
        seed = self.experiment.study.seeds[0]
        context, fitter = self._prepare(fold, "validation", seed)
        kind, grid = self.experiment.models[self.model].type, self.grid_points(fold)
        validation = Validation(context.task, context.k)

        def scored_by_its_lists(settings: dict[str, Any]) -> Point | None:
            """Return a grid point's result if its lists are in the cache, or are needed anyway."""
            # Only a model that never stops early is the same for validation and for a test.
            spec = ModelSpec(kind, settings, may_stop_early=False)
            lists = self._lists(spec, fold, "validation", seed, context, fitter)
            # A grid's only point will be evaluated. Making its lists now saves scoring twice.
            if len(grid) == 1 and kind in MODELS.built_in and lists.cache.folder:
                with suppress(TooLittleDataError, *NUMERICAL_ERRORS):  # The search reports those.
                    lists.fill_cache()
            plain_lists = lists.cached_plain_lists()
            if plain_lists is None:
                return None
            return Point(settings, "ok", validation.of_lists(plain_lists), may_stop_early=False)

        return tune(kind, grid, validation, fitter, threads, checkpoints, scored_by_its_lists)

    def fit(self, spec: ModelSpec, fold: int, split: str, seed: int) -> tuple[Model, Context]:
        """Return the model that is evaluated on a split, and the context to make its lists in."""
        lists = self.lists(spec, fold, split, seed)
        return lists.model, lists.context

    def lists(self, spec: ModelSpec, fold: int, split: str, seed: int) -> SplitLists:
        """Return what makes the model's lists on a split. Nothing is fitted yet."""
        return self._lists(spec, fold, split, seed, *self._prepare(fold, split, seed))

    def evaluate(self, spec: ModelSpec, fold: int) -> Iterator[SeedResult]:
        """Yield the results of each seed on both splits, leaving out those with too little data."""
        seeds = self.experiment.study.seeds
        if self.experiment.protocol.has_cutoff and not spec.build().stochastic:
            seeds = seeds[:1]  # A seed changes neither the split nor the model.
        for seed in seeds:
            for split in SPLITS:
                key = self.sample_name(fold, split), seed
                result = self._reused(key, spec, split) or self._measure(spec, fold, split, seed)
                if result is None:
                    continue
                if split == "test" and fold > 1:
                    self._reusable[key] = spec, result
                yield result
                del result  # Or everyone's lists would stay in memory while the next are made.

    def sample_name(self, fold: int, split: str) -> str:
        return self.experiment.protocol.sample_name(self.history, fold, split)

    def _prepare(self, fold: int, split: str, seed: int) -> tuple[Context, Fitter]:
        """Return a split's context, and a fitter for its training rows."""
        sample = self.load_sample(self.sample_name(fold, split))
        with_ids = SampleWithIds(sample, self.ids, self.categories)
        events = self.experiment.events_of(self.model)
        context = self.experiment.protocol.context(
            with_ids, self.history, fold, split, seed, events
        )
        training = context.task.training
        training.across_folds = self._across_folds
        training.across_jobs = self.caches(self.sample_name(fold, split)).of_model
        if split == "test":
            training.unavailable = self.unavailable
        # The seed is derived from all that decides the rows, so equal seeds mean equal rows. The
        # fitter's own copy of those has the values that earlier fits have cached on it.
        if self._fitter is None or self._fitter.training.seed != training.seed:
            self._fitter = Fitter(training, self.memory_gb)
        context.task.training = self._fitter.training
        return context, self._fitter

    def _lists(
        self, spec: ModelSpec, fold: int, split: str, seed: int, context: Context, fitter: Fitter
    ) -> SplitLists:
        early_stopping = self._uses_early_stopping(spec, split)

        def fit() -> Model:
            if context.task.is_empty:
                raise TooLittleDataError("too little data to train, validate and test on")
            validation = None
            if early_stopping:
                task = context.task
                if split == "test":
                    task = self._prepare(fold, "validation", seed)[0].task
                validation = Validation(task, context.k)
            fitted = fitter.fit(spec, validation)
            fitter.keep("evaluated", fitted)
            return fitted.model

        stopping = (early_stopping, spec.epochs) if spec.may_stop_early else None
        return SplitLists(
            experiment=self.experiment,
            label=self.model,
            fit=fit,
            model_key=[spec.settings, stopping],
            context=context,
            cache=self.caches(self.sample_name(fold, split)).of_lists,
            planned_blocks=self.block_count,
        )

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
        lists = self.lists(spec, fold, split, seed)
        try:
            arrays = lists.of_all_users()
        except TooLittleDataError as error:
            log.warning("fold %d, seed %d, %s: %s", fold, seed, split, error)
            return None
        experiment, context = self.experiment, lists.context
        if split == "test" and not self.ranks and experiment.compares_ranks(self.model):
            self.ranks = rank_pairs(Scorer(lists.model, context.task))
        audience, metrics = context.task.audience, experiment.metrics
        evaluated_rows = lists.users.searchsorted(audience)
        values = np.empty((len(arrays["lists"]), len(metrics.per_user), len(audience)))
        for index, of_setting in enumerate(arrays["lists"]):
            values[index] = metrics.measure(of_setting[evaluated_rows], context)
        plain_ndcg = values[0, metrics.per_user.index("ndcg")]
        log.info("fold %d, seed %d, %s: ndcg %.4f", fold, seed, split, np.nanmean(plain_ndcg))
        return SeedResult(
            split=split,
            seed=seed,
            sample=context.with_ids.sample,
            listed_users=lists.users,
            lists=arrays["lists"],
            audience=audience,
            values=values,
            ablations=self._ablations(lists, fold, split) if spec.build().learned_history else {},
            scores=arrays.get("scores"),
        )

    def _ablations(self, lists: SplitLists, fold: int, split: str) -> dict[Ablation, np.ndarray]:
        """Return each user's NDCG when the model is fitted again without something that it uses.

        It is NaN for an evaluated user who is not among the diagnostic users.
        """
        experiment, evaluated_users = self.experiment, len(lists.context.task.audience)
        context = sampled_context(experiment, lists.context)
        places = sampled_places(experiment, evaluated_users)
        lengths, horizon = experiment.study.windowing.lengths, experiment.forward_options.horizon
        ndcg_by_ablation = {}
        for group in ablation_groups(period_of(fold, split), lengths, horizon):
            for ablation, ablated_lists in lists.ablated(group).items():
                ndcg = ndcg_by_ablation[ablation] = np.full(evaluated_users, np.nan)
                ndcg[places] = experiment.metrics["ndcg"].measure(ablated_lists, context)
                log.info("without %s: ndcg %.4f", ablation.words, np.nanmean(ndcg))
        return ndcg_by_ablation
