"""The validation score that tuning and early stopping go by."""

import numpy as np

from driftcal.compute.sparse import row_sizes
from driftcal.metrics import accuracy
from driftcal.models.scoring import Scorer, Scoring
from driftcal.protocols.tasks.task import Task


class Validation:
    """A function from a fitted model to the accuracy of its plain lists on a task.

    The score is the mean NDCG. Where the task counts precision over all users, as in Dong et al.,
    it is that precision.
    """

    def __init__(self, task: Task, k: int) -> None:
        self.task = task
        self.k = k
        self.metric = "precision" if task.precision_over_all else "ndcg"
        #: The users who have something to find. No other user can have a hit.
        self.users = task.users_with_relevant
        self._relevant_counts = row_sizes(task.relevant)[self.users]

    def __call__(self, model: Scoring) -> float:
        return self.of_lists(Scorer(model, self.task).lists(self.k, self.users))

    def of_lists(self, lists: np.ndarray) -> float:
        """Return the score of lists that have a row for each of `users`."""
        hits = accuracy.hits(lists, self.users, self.task.relevant)
        if self.metric == "precision":
            return float(hits.sum() / self.k / len(self.task.audience))
        return float(accuracy.NDCG.of_hits(hits, self._relevant_counts, self.k).mean())
