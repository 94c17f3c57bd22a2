"""The validation score that tuning and early stopping go by."""

import numpy as np

from driftcal.compute.sparse import row_sizes
from driftcal.metrics import accuracy
from driftcal.models.scoring import Scorer, Scoring
from driftcal.protocols.tasks.task import Task


class Validation:
    """Mean NDCG of a model's plain lists or, where precision is over all users, that."""

    def __init__(self, task: Task, k: int) -> None:
        self.task, self.k, self.users = task, k, task.tested
        self.metric = "precision" if task.precision_over_all else "ndcg"
        self.wanted = row_sizes(task.relevant)[self.users]

    def __call__(self, model: Scoring) -> float:
        return self.of_lists(Scorer(model, self.task).lists(self.k, self.users))

    def of_lists(self, lists: np.ndarray) -> float:
        hit = accuracy.hits(lists, self.users, self.task.relevant)
        if self.metric == "precision":
            return float(hit.sum() / self.k / len(self.task.audience))
        return float(accuracy.NDCG.of_hits(hit, self.wanted, self.k).mean())
