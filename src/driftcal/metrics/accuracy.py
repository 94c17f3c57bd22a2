"""The measures of accuracy, per user. NaN marks a user with nothing to find."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.sparse import row_sizes
from driftcal.metrics.base import BuiltInMetric
from driftcal.protocols.tasks.context import Context


class Accuracy(BuiltInMetric):
    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        task = context.task
        hit = hits(lists, task.audience, task.relevant)
        return self.of_hits(hit, row_sizes(task.relevant)[task.audience], lists.shape[1])

    @staticmethod
    def of_hits(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
        raise NotImplementedError


class NDCG(Accuracy):
    meaning = "how high a list puts what the user then chose, from 0 to 1"
    label = "NDCG@{k}"
    cites = ("jarvelin2002",)

    @staticmethod
    def of_hits(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
        discount = 1 / np.log2(np.arange(2, k + 2))
        ideal = np.append(np.nan, np.cumsum(discount))[np.minimum(wanted, k)]
        # Summed in the ideal's order, so that a perfect list scores exactly 1.
        return np.cumsum(hit * discount[: hit.shape[1]], axis=1)[:, -1] / ideal


class Recall(Accuracy):
    meaning = "the share of what the user then chose that is in their list"
    label = "Recall@{k}"

    @staticmethod
    def of_hits(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
        return hit.sum(axis=1) / np.where(wanted > 0, wanted, np.nan)


class Precision(Accuracy):
    meaning = "the share of a list that the user then chose"
    label = "Precision@{k}"

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        values = super().measure(lists, context)
        return np.nan_to_num(values) if context.task.precision_over_all else values

    @staticmethod
    def of_hits(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
        return hit.sum(axis=1) / np.where(wanted > 0, k, np.nan)


class HitRate(Accuracy):
    meaning = "the share of users whose list holds something that they then chose"
    label = "HR@{k}"

    @staticmethod
    def of_hits(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
        return np.where(wanted > 0, hit.any(axis=1), np.nan)


class ReciprocalRank(Accuracy):
    meaning = "one over the place of the first item that the user then chose, or 0"
    label = "MRR@{k}"

    @staticmethod
    def of_hits(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
        return np.where(wanted > 0, hit.any(axis=1) / (hit.argmax(axis=1) + 1), np.nan)


class AveragePrecision(Accuracy):
    meaning = "a list's precision down to each item that the user then chose, or 0 for a missed one"
    label = "MAP@{k}"

    @staticmethod
    def of_hits(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
        precisions = hit * hit.cumsum(axis=1) / np.arange(1, hit.shape[1] + 1)
        return precisions.sum(axis=1) / np.where(wanted > 0, wanted, np.nan)


def hits(lists: np.ndarray, users: np.ndarray, relevant: csr_array) -> np.ndarray:
    return _hits(lists, users, relevant.indptr, relevant.indices, relevant.shape[1])


@kernel
def _hits(
    lists: np.ndarray, users: np.ndarray, starts: np.ndarray, columns: np.ndarray, items: int
) -> np.ndarray:
    hit = np.empty(lists.shape, np.bool_)
    wanted_by = np.full(items + 1, -1, np.int64)  # NO_ITEM reads the spare last place.
    for row in range(len(users)):
        for entry in range(starts[users[row]], starts[users[row] + 1]):
            wanted_by[columns[entry]] = row
        for place in range(lists.shape[1]):
            hit[row, place] = wanted_by[lists[row, place]] == row
    return hit
