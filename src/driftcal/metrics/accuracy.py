"""NDCG, recall and precision per user. NaN marks a user with nothing to find."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel


def hits(lists: np.ndarray, users: np.ndarray, relevant: csr_array) -> np.ndarray:
    return _hits(lists, users, relevant.indptr, relevant.indices, relevant.shape[1])


def ndcg(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
    discount = 1 / np.log2(np.arange(2, k + 2))
    ideal = np.append(np.nan, np.cumsum(discount))[np.minimum(wanted, k)]
    # Summed in the ideal's order, so that a perfect list scores exactly 1.
    return np.cumsum(hit * discount[: hit.shape[1]], axis=1)[:, -1] / ideal


def recall(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
    return hit.sum(axis=1) / np.where(wanted > 0, wanted, np.nan)


def precision(hit: np.ndarray, wanted: np.ndarray, k: int) -> np.ndarray:
    return hit.sum(axis=1) / np.where(wanted > 0, k, np.nan)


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
