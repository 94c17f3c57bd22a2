"""The measures of accuracy, per user. NaN marks a user with nothing to find."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.sparse import row_sizes
from driftcal.metrics.base import BuiltInMetric
from driftcal.protocols.tasks.context import Context


class Accuracy(BuiltInMetric):
    """A metric that needs only the places of a list's hits. A subclass defines `of_hits`."""

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        task = context.task
        is_hit = hits(lists, task.audience, task.relevant)
        return self.of_hits(is_hit, row_sizes(task.relevant)[task.audience], lists.shape[1])

    @staticmethod
    def of_hits(is_hit: np.ndarray, relevant_count: np.ndarray, k: int) -> np.ndarray:
        """Return each user's value, from users by places and their numbers of relevant items."""
        raise NotImplementedError


class NDCG(Accuracy):
    meaning = "how high a list puts what the user then chose, from 0 to 1"
    label = "NDCG@{k}"
    cites = ("jarvelin2002",)

    @staticmethod
    def of_hits(is_hit: np.ndarray, relevant_count: np.ndarray, k: int) -> np.ndarray:
        discounts = 1 / np.log2(np.arange(2, k + 2))
        ideal_by_count = np.append(np.nan, np.cumsum(discounts))
        # Summed in the ideal's order, so that a perfect list scores exactly 1.
        dcg = np.cumsum(is_hit * discounts[: is_hit.shape[1]], axis=1)[:, -1]
        return dcg / ideal_by_count[np.minimum(relevant_count, k)]


class Recall(Accuracy):
    meaning = "the share of what the user then chose that is in their list"
    label = "Recall@{k}"

    @staticmethod
    def of_hits(is_hit: np.ndarray, relevant_count: np.ndarray, k: int) -> np.ndarray:
        return is_hit.sum(axis=1) / np.where(relevant_count > 0, relevant_count, np.nan)


class Precision(Accuracy):
    meaning = "the share of a list that the user then chose"
    label = "Precision@{k}"

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        values = super().measure(lists, context)
        return np.nan_to_num(values) if context.task.precision_over_all else values

    @staticmethod
    def of_hits(is_hit: np.ndarray, relevant_count: np.ndarray, k: int) -> np.ndarray:
        return is_hit.sum(axis=1) / np.where(relevant_count > 0, k, np.nan)


class HitRate(Accuracy):
    meaning = "the share of users whose list holds something that they then chose"
    label = "HR@{k}"

    @staticmethod
    def of_hits(is_hit: np.ndarray, relevant_count: np.ndarray, k: int) -> np.ndarray:
        return np.where(relevant_count > 0, is_hit.any(axis=1), np.nan)


class ReciprocalRank(Accuracy):
    meaning = "one over the place of the first item that the user then chose, or 0"
    label = "MRR@{k}"

    @staticmethod
    def of_hits(is_hit: np.ndarray, relevant_count: np.ndarray, k: int) -> np.ndarray:
        first_rank = is_hit.argmax(axis=1) + 1
        reciprocal = np.where(is_hit.any(axis=1), 1 / first_rank, 0)
        return np.where(relevant_count > 0, reciprocal, np.nan)


class AveragePrecision(Accuracy):
    meaning = "a list's precision down to each item that the user then chose, or 0 for a missed one"
    label = "MAP@{k}"

    @staticmethod
    def of_hits(is_hit: np.ndarray, relevant_count: np.ndarray, k: int) -> np.ndarray:
        precisions = is_hit.cumsum(axis=1) / np.arange(1, is_hit.shape[1] + 1)
        sum_at_hits = np.where(is_hit, precisions, 0).sum(axis=1)
        return sum_at_hits / np.where(relevant_count > 0, relevant_count, np.nan)


def hits(lists: np.ndarray, users: np.ndarray, relevant: csr_array) -> np.ndarray:
    """Return whether each item of each list is relevant. `users` says whose lists they are."""
    return _hits(lists, users, relevant.indptr, relevant.indices, relevant.shape[1])


@kernel
def _hits(
    lists: np.ndarray, users: np.ndarray, indptr: np.ndarray, indices: np.ndarray, item_count: int
) -> np.ndarray:
    is_hit = np.empty(lists.shape, np.bool_)
    # By item, the last row that it is relevant to. NO_ITEM reads the spare last place.
    relevant_to = np.full(item_count + 1, -1, np.int64)
    for row in range(len(users)):
        for entry in range(indptr[users[row]], indptr[users[row] + 1]):
            relevant_to[indices[entry]] = row
        for place in range(lists.shape[1]):
            is_hit[row, place] = relevant_to[lists[row, place]] == row
    return is_hit
