"""One model at one history: tuned, and then run with every seed and re-ranker setting."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from driftcal.datasets.log import Ids
from driftcal.errors import TooLittleDataError
from driftcal.evaluation.fitting import Fitter, ModelSpec
from driftcal.evaluation.rank_pairs import rank_pairs
from driftcal.evaluation.tuning import Tuning, tune
from driftcal.limits import DEFAULT_MEMORY_GB
from driftcal.models.base import Ablation, Model
from driftcal.models.scoring import Scorer
from driftcal.models.validation import Validation
from driftcal.protocols.base import SPLITS, Figure, Protocol, Samples
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.rerankers.lists import all_lists, listed_scores

log = logging.getLogger(__name__)


@dataclass
class Run:
    """One seed on one split."""

    split: str
    seed: int
    sample: Sample
    #: Re-ranker settings by the sample's users by places.
    lists: np.ndarray
    audience: np.ndarray
    #: Re-ranker settings by metrics by the audience's users.
    values: np.ndarray
    #: The plain model's NDCG for each of those users, without something that it uses.
    ablations: dict[Ablation, np.ndarray] = field(default_factory=dict)
    #: For lists from outside: which of those users have one, and what was dropped or is in doubt.
    has_list: np.ndarray | None = None
    counts: dict[str, int] = field(default_factory=dict)
    #: The model's score for each place of `lists`, if they are to be saved.
    scores: np.ndarray | None = None


@dataclass
class Trial:
    """Take folds from the oldest on: the next validates where one is tested, and reuses that."""

    protocol: Protocol
    model: str
    history: History
    samples: Samples
    ids: Ids
    categories: csr_array | None
    memory_gb: float = DEFAULT_MEMORY_GB
    #: For the figure of forward against backward ranks, once the first seed is tested.
    ranks: dict[str, np.ndarray] = field(default_factory=dict)
    _across_folds: dict[str, Any] = field(default_factory=dict)
    _fitter: Fitter | None = None
    _tested: dict[tuple[str, int], tuple[ModelSpec, Run]] = field(default_factory=dict)

    def prepare(self, fold: int, split: str, seed: int) -> tuple[Context, Fitter]:
        sample = self.samples(self.protocol.sample_name(self.history, fold, split))
        with_ids = SampleWithIds(sample, self.ids, self.categories)
        context = self.protocol.context(with_ids, self.history, fold, split, seed)
        task = context.task
        task.training.across_folds = self._across_folds
        # A training seed is derived from all that sets its rows apart.
        if not self._fitter or self._fitter.training.seed != task.training.seed:
            self._fitter = Fitter(task.training, self.memory_gb)
        task.training = self._fitter.training
        return context, self._fitter

    def tune(self, fold: int, threads: int = 1, checkpoints: Path | None = None) -> Tuning:
        study = self.protocol.study
        context, fitter = self.prepare(fold, "validation", study.seeds[0])
        grid, validation = study.models[self.model], Validation(context.task, study.top_k)
        return tune(grid.type, grid.points, validation, fitter, threads, checkpoints)

    def runs(self, fold: int, tuning: Tuning) -> Iterator[Run]:
        if not (spec := tuning.spec):
            return
        seeds = self.protocol.study.seeds
        if self.protocol.has_cutoff and not spec.build().stochastic:
            seeds = seeds[:1]
        for seed in seeds:
            for split in SPLITS:
                key = self.protocol.sample_name(self.history, fold, split), seed
                earlier, run = self._tested.pop(key, (None, None))
                validates = not self.protocol.refits or (
                    split == "validation" and spec.epochs is None
                )
                if not (earlier and spec.is_like(earlier, validates, False)):
                    run = self._run(spec, fold, split, seed, validates)
                if run and split == "test" and fold > 1:
                    self._tested[key] = spec, run
                if run:
                    yield replace(run, split=split)

    def _run(
        self, spec: ModelSpec, fold: int, split: str, seed: int, validates: bool
    ) -> Run | None:
        context, fitter = self.prepare(fold, split, seed)
        task, protocol = context.task, self.protocol
        if task.is_empty:
            log.warning("fold %d, seed %d, %s: too little data to evaluate", fold, seed, split)
            return None
        validation = None
        if validates:
            judged = context if split == "validation" else self.prepare(fold, "validation", seed)[0]
            validation = Validation(judged.task, context.k)
        try:
            fit = fitter.fit(spec, validation)
        except TooLittleDataError as error:
            log.warning("fold %d, seed %d, %s: %s", fold, seed, split, error)
            return None
        fitter.keep("evaluated", fit)
        if split == "test" and not self.ranks and Figure("ranks", self.model) in protocol.figures:
            self.ranks = rank_pairs(Scorer(fit.model, task))
        lists = all_lists(Scorer(fit.model, task), protocol.rerankings(self.model), context)
        values = np.array([protocol.metrics.measure(one[task.audience], context) for one in lists])
        log.info("fold %d, seed %d, %s: ndcg %.4f", fold, seed, split, np.nanmean(values[0, 0]))
        ablations = self._ablations(
            fit.model, context, protocol.sample_name(self.history, fold, split)
        )
        run = Run(split, seed, context.with_ids.sample, lists, task.audience, values, ablations)
        if protocol.study.save_scores:
            run.scores = listed_scores(Scorer(fit.model, task), lists)
        return run

    def _ablations(
        self, model: Model, context: Context, sample_name: str
    ) -> dict[Ablation, np.ndarray]:
        """The newest fold's periods get all that the model offers, and others only the main one."""
        protocol, task, found = self.protocol, context.task, {}
        if model.history:
            newest = (protocol.sample_name(self.history, 1, split) for split in SPLITS)
            is_thorough = sample_name in newest
            for ablation, ablated in model.ablations(protocol.study.windowing.lengths, is_thorough):
                lists = Scorer(ablated, task).lists(context.k, task.audience)
                found[ablation] = protocol.metrics["ndcg"].measure(lists, context)
                log.info(
                    "without %s: ndcg %.4f",
                    " ".join(map(str, filter(None, ablation))),
                    np.nanmean(found[ablation]),
                )
                del ablated  # Before the next one is fitted.
        return found
