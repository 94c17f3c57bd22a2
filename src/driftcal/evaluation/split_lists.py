"""One model's lists for validation or for the test. It is fitted only if no cache has them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftcal.compute.array_cache import ArrayCache
from driftcal.compute.arrays import Arrays
from driftcal.evaluation import period_keys
from driftcal.evaluation.diagnostic_users import sampled_context
from driftcal.evaluation.experiment import Experiment
from driftcal.models.ablations import Ablation
from driftcal.models.base import Model
from driftcal.models.scoring import Scorer
from driftcal.protocols.tasks.context import Context
from driftcal.rerankers.lists import all_lists, listed_scores


def listed_users(experiment: Experiment, context: Context) -> np.ndarray:
    """Return the users whose lists the study saves."""
    if experiment.study.save_lists == "evaluated":
        return context.task.audience
    return np.arange(context.shape[0])


@dataclass
class SplitLists:
    experiment: Experiment
    #: The model's label, a function that fits it, and a key that tells it from other fits here.
    label: str
    fit: Callable[[], Model]
    model_key: object
    context: Context
    cache: ArrayCache
    #: The number of blocks of users that other jobs are to make lists for.
    planned_blocks: int = 1

    @cached_property
    def model(self) -> Model:
        return self.fit()

    @cached_property
    def users(self) -> np.ndarray:
        return listed_users(self.experiment, self.context)

    @cached_property
    def block_count(self) -> int:
        """The number of blocks that the lists are in. A shorter log may have left them in fewer."""
        for count in range(1, self.planned_blocks):
            if all(self.cache.has(self._block_key(number, count)) for number in range(count)):
                return count
        return self.planned_blocks

    def of_all_users(self) -> Arrays:
        """Return `lists`, and maybe their `scores`, in the shape (settings, `users`, ranks)."""
        blocks = [self.of_block(number) for number in range(self.block_count)]
        if len(blocks) == 1:
            return blocks[0]
        return {name: np.hstack([block[name] for block in blocks]) for name in blocks[0]}

    def of_block(self, number: int) -> Arrays:
        """Return the same for one block of those users."""

        def compute() -> Arrays:
            users = np.array_split(self.users, self.block_count)[number]
            scorer = Scorer(self.model, self.context.task, wanted=users)
            lists = all_lists(scorer, self.experiment.rerankings(self.label), self.context)
            if self.experiment.study.save_scores:
                return {"lists": lists, "scores": listed_scores(scorer, lists)}
            return {"lists": lists}

        return self.cache.remembered(self._block_key(number, self.block_count), compute)

    def fill_cache(self) -> None:
        for number in range(self.block_count):
            self.of_block(number)

    def cached_plain_lists(self) -> np.ndarray | None:
        """Return the evaluated users' top k without a re-ranker, or None if that needs a fit."""
        blocks = []
        for number in range(self.block_count):
            block = self.cache.get(self._block_key(number, self.block_count))
            if block is None:
                return None
            plain_lists = block["lists"][0]  # The plain model is the first setting.
            blocks.append(plain_lists[:, : self.context.k].copy())
        return np.concatenate(blocks)[self.users.searchsorted(self.context.task.audience)]

    def ablated(self, group: Ablation) -> dict[Ablation, np.ndarray]:
        """Return the plain lists of the diagnostic users under each ablation of the group."""
        task = sampled_context(self.experiment, self.context).task

        def compute() -> Arrays:
            by_name = {}
            for ablation, model in self.model.ablations(group):
                lists = Scorer(model, task).lists(self.context.k, task.audience)
                by_name[json.dumps(ablation)] = lists
                del model  # Or it would stay in memory while the next one is fitted.
            return by_name

        key = ["ablations", self.model_key, group, len(task.audience)]
        by_name = self.cache.remembered(key, compute)
        return {Ablation(*json.loads(name)): lists for name, lists in by_name.items()}

    def _block_key(self, number: int, count: int) -> object:
        study = self.experiment.study
        rerankers = [reranking.identity for reranking in self.experiment.rerankings(self.label)]
        saved = study.save_lists, study.save_scores, period_keys.of_reranking(self.experiment)
        return ["lists", self.model_key, rerankers, saved, number, count]
