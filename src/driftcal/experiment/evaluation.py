"""A tuned model's lists and per-user metrics, for each seed, split and re-ranker setting."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from driftcal.data.sample import Sample
from driftcal.experiment.fitting import Recipe
from driftcal.metrics.calibration import Calibration
from driftcal.metrics.registry import Judge
from driftcal.metrics.validation import Validation
from driftcal.models.registry import model_class
from driftcal.protocols.trial import SPLITS, Trial
from driftcal.rerankers.apply import Sweeps, all_lists
from driftcal.rerankers.base import Context
from driftcal.scoring import Scorer

log = logging.getLogger(__name__)


@dataclass
class Run:
    """One seed on one split."""

    split: str
    seed: int
    sample: Sample
    #: Variants by the sample's users by k.
    lists: np.ndarray
    audience: np.ndarray
    #: Variants by metrics by the audience's users.
    values: np.ndarray


@dataclass
class Evaluation:
    trial: Trial
    top_k: int
    sweeps: Sweeps
    categories: csr_array | None
    calibration: Calibration

    def runs(self, recipe: Recipe, samples: dict[str, Sample], seeds: list[int]) -> Iterator[Run]:
        trial = self.trial
        if trial.protocol == "forward" and not getattr(
            model_class(recipe.type), "stochastic", True
        ):
            seeds = seeds[:1]  # The split is fixed too, so more seeds would change nothing.
        for seed in seeds:
            model = None
            for split in SPLITS:
                task = trial.task(samples[split], split, seed)
                if task.is_empty:
                    log.warning("seed %d, %s: too little data to evaluate", seed, split)
                    continue
                if model is None or trial.protocol != "in_window":
                    stops_early = trial.protocol == "in_window" or recipe.epochs is None
                    validates = split == "validation" and stops_early
                    model = None  # Free the last one first.
                    model = recipe.fit(
                        task.training, Validation(task, self.top_k) if validates else None
                    )
                judge = Judge(task, samples[split].item_codes, self.categories, self.calibration)
                context = Context(task, self.top_k, judge.categories, self.calibration)
                lists = all_lists(Scorer(model, task), self.sweeps, context)
                values = np.array([list(judge(one[task.audience]).values()) for one in lists])
                log.info("seed %d, %s: ndcg %.4f", seed, split, np.nanmean(values[0, 0]))
                yield Run(split, seed, samples[split], lists, task.audience, values)
