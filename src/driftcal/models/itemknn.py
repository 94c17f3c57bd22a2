"""Item-based nearest neighbours by shrunk cosine."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.products import gram, sparse_product
from driftcal.compute.selection import keep_best
from driftcal.compute.sparse import row_sizes
from driftcal.compute.top_k import NO_ITEM, top_k
from driftcal.config.base import Count, Number, Settings
from driftcal.models.base import Model
from driftcal.tasks.blocks import SparseScores
from driftcal.tasks.training import Training

# Up to here a well-filled Gram matrix (1 GB) is kept for the whole grid.
DENSE_ITEMS = 16_000
_BLOCK = 128


class ItemKNN(Model):
    meaning = "items that are often had together with the user's own"
    title = "ItemKNN"
    cites = ("deshpande2004",)

    class Options(Settings):
        neighbors: Count = 100
        shrink: Annotated[Number, Field(ge=0)] = 0

    def memory(self, users: int, items: int) -> float:
        neighbors = min(self.options.neighbors, items)
        return 4 * items**2 * (items <= DENSE_ITEMS) + 32 * items * neighbors

    def fit(self, training: Training) -> None:
        self.matrix = matrix = training.matrix.astype(np.float32)
        items, sizes = matrix.shape[1], row_sizes(matrix)
        norms = np.sqrt(np.bincount(matrix.indices, training.matrix.data**2, items))
        shrink, tie_rank = float(self.options.shrink), training.tie_rank
        neighbors = np.full((items, min(self.options.neighbors, items)), NO_ITEM, np.int32)
        similarity = np.empty(neighbors.shape, np.float32)
        if items <= DENSE_ITEMS and items**2 < 4 * np.square(sizes, dtype=np.float64).sum():
            overlap = training.shared("gram", lambda: gram(matrix, matrix))
            for rows in np.array_split(np.arange(items), -(-items // _BLOCK)):
                cosine = _cosine(overlap[rows[0] : rows[-1] + 1], rows, norms, shrink)
                neighbors[rows] = top_k(cosine, neighbors.shape[1], tie_rank)
                similarity[rows] = np.take_along_axis(cosine, neighbors[rows], axis=1)
        else:
            by_item, by_user = ((m.indptr, m.indices, m.data) for m in (matrix.T.tocsr(), matrix))
            by_tie_rank = np.argsort(tie_rank).astype(np.int32)
            _nearest(
                *by_item, *by_user, norms, shrink, tie_rank, by_tie_rank, neighbors, similarity
            )
        found = neighbors != NO_ITEM
        starts = np.append(0, np.cumsum(found.sum(axis=1))).astype(np.int32)
        by_candidate = csr_array((similarity[found], neighbors[found], starts), (items, items))
        self.weights = by_candidate.T.tocsr()
        steps = row_sizes(self.weights)[matrix.indices].sum()
        self.is_sparse = bool(4 * steps < len(sizes) * items)

    def score(self, users: np.ndarray) -> np.ndarray:
        return sparse_product(self.matrix, users, self.weights)

    def sparse(self, users: np.ndarray) -> SparseScores:
        return SparseScores(
            self.matrix[users] @ self.weights, np.zeros(self.matrix.shape[1], np.float32)
        )


@kernel
def _nearest(
    item_starts: np.ndarray,
    item_users: np.ndarray,
    item_values: np.ndarray,
    user_starts: np.ndarray,
    user_items: np.ndarray,
    user_values: np.ndarray,
    norms: np.ndarray,
    shrink: float,
    tie_rank: np.ndarray,
    by_tie_rank: np.ndarray,
    neighbors: np.ndarray,
    similarity: np.ndarray,
) -> None:
    """The same neighbours as from the Gram matrix, with work only where items share a user."""
    items = len(norms)
    overlap, reached_from = np.zeros(items, np.float32), np.full(items, -1, np.int32)
    found, cosines = np.empty(items + 1, np.int32), np.empty(items, np.float32)
    for item in range(items):
        reached, size = 0, 0
        for entry in range(item_starts[item], item_starts[item + 1]):
            user, value = item_users[entry], item_values[entry]
            for link in range(np.uint64(user_starts[user]), np.uint64(user_starts[user + 1])):
                other = np.uint32(user_items[link])
                found[reached] = other
                reached += reached_from[other] != item
                reached_from[other] = item
                overlap[other] += value * user_values[link]
        for place in range(reached):
            other = np.uint32(found[place])
            shared, overlap[other] = overlap[other], 0
            found[size], cosines[size] = (
                tie_rank[other],
                shared / (norms[item] * norms[other] + shrink),
            )
            size += (shared > 0) & (other != item)
        for place in range(keep_best(found, cosines, size, neighbors.shape[1])):
            neighbors[item, place], similarity[item, place] = (
                by_tie_rank[found[place]],
                cosines[place],
            )


@kernel
def _cosine(overlap: np.ndarray, rows: np.ndarray, norms: np.ndarray, shrink: float) -> np.ndarray:
    """Minus infinity marks what is no neighbour: the item itself, and items with no common user."""
    cosine = np.empty(overlap.shape, np.float32)
    for place in range(len(rows)):
        norm = norms[rows[place]]
        for other in range(len(norms)):
            shared = overlap[place, other]
            value = shared / (norm * norms[other] + shrink)
            cosine[place, other] = value if shared > 0 else -np.inf
        cosine[place, rows[place]] = -np.inf
    return cosine
