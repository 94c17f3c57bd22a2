"""Every metric by name, and the judge that applies them to one task's lists."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import row_sizes
from driftcal.metrics import accuracy, exposure
from driftcal.metrics.calibration import Calibration, divergence, list_matrix, profiles
from driftcal.protocols.task import Task


class Judge:
    """Per-user metrics of lists for the task's audience. NaN marks a user who is left out."""

    def __init__(
        self,
        task: Task,
        item_codes: np.ndarray,
        categories: csr_array | None,
        settings: Calibration,
    ) -> None:
        self.task, self.settings = task, settings
        #: The categories of the candidate items.
        self.categories = None if categories is None else categories[item_codes]
        self.target = (
            None if categories is None else profiles(task.consumed[task.audience], categories)
        )

    def __call__(self, lists: np.ndarray) -> dict[str, np.ndarray]:
        names = user_metrics(self.categories is not None)
        return {name: PER_USER[name](self, lists) for name in names}

    def accuracy(self, metric: Callable[..., np.ndarray], lists: np.ndarray) -> np.ndarray:
        task = self.task
        hit = accuracy.hits(lists, task.audience, task.relevant)
        values = metric(hit, row_sizes(task.relevant)[task.audience], lists.shape[1])
        counts_everyone = metric is accuracy.precision and task.precision_over_all
        return np.nan_to_num(values) if counts_everyone else values

    def miscalibration(self, lists: np.ndarray) -> np.ndarray:
        offered = profiles(list_matrix(lists, self.task.history.shape[1]), self.categories)
        return divergence(self.target, offered, self.settings)

    @cached_property
    def _surprise(self) -> np.ndarray:
        users, items = self.task.history.shape
        return -np.log2((np.bincount(self.task.history.indices, minlength=items) + 1) / (users + 1))

    def novelty(self, lists: np.ndarray) -> np.ndarray:
        lengths = (lists >= 0).sum(axis=1)
        sums = np.append(self._surprise, 0)[lists].sum(axis=1)
        return sums / np.where(lengths > 0, lengths, np.nan)


PER_USER: dict[str, Callable[[Judge, np.ndarray], np.ndarray]] = {
    "ndcg": lambda judge, lists: judge.accuracy(accuracy.ndcg, lists),
    "recall": lambda judge, lists: judge.accuracy(accuracy.recall, lists),
    "precision": lambda judge, lists: judge.accuracy(accuracy.precision, lists),
    "miscalibration": Judge.miscalibration,
    "novelty": Judge.novelty,
}
OVER_LISTS: dict[str, Callable[[np.ndarray, int, int], float]] = {
    "hamming": exposure.hamming,
    "evenness": exposure.evenness,
    "gini": exposure.gini,
    "coverage": exposure.coverage,
}
LOWER_IS_BETTER = {"miscalibration", "gini"}


def user_metrics(has_categories: bool) -> list[str]:
    return [name for name in PER_USER if has_categories or name != "miscalibration"]


def over_lists(lists: np.ndarray, items: int) -> dict[str, float]:
    counts = exposure.list_counts(lists, items)
    return {name: metric(counts, *lists.shape) for name, metric in OVER_LISTS.items()}
