"""Item-based nearest neighbours by shrunk cosine."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.products import gram
from driftcal.compute.selection import keep_best
from driftcal.compute.sparse import row_sizes
from driftcal.compute.top_k import NO_ITEM, top_k
from driftcal.config.base import Count, Number, Settings
from driftcal.models.sparse_product import Factored
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

# Up to here a well-filled Gram matrix (1 GB) is kept for the whole grid.
DENSE_ITEMS = 16_000
_BLOCK = 128


class ItemKNN(Factored):
    meaning = "items that are often had together with the user's own"
    title = "ItemKNN"
    cites = ("deshpande2004",)

    class Options(Settings):
        neighbors: Count = 100
        shrink: Annotated[Number, Field(ge=0)] = 0

    def memory(self, users: int, items: int) -> float:
        neighbors = min(self.options.neighbors, items)
        return 4 * items**2 * (items <= DENSE_ITEMS) + 32 * items * neighbors

    def likely_memory(self, shape: Shape) -> float:
        links = min(shape.items * min(self.options.neighbors, shape.items), shape.paths)
        return 4 * shape.items**2 * _is_dense(shape.items, shape.paths) + 32 * links

    def seconds(self, shape: Shape) -> float:
        return (shape.paths + shape.rows * self.options.neighbors) / 1e8 + super().seconds(shape)

    def fit(self, training: Training) -> None:
        matrix = training.matrix.astype(np.float32)
        items, sizes = matrix.shape[1], row_sizes(matrix)
        norms = np.sqrt(np.bincount(matrix.indices, training.matrix.data**2, items))
        shrink, tie_rank = float(self.options.shrink), training.tie_rank
        count = min(self.options.neighbors, items)
        if _is_dense(items, np.square(sizes, dtype=np.float64).sum()):
            overlap = training.cached("gram", lambda: gram(matrix, matrix))
            by_candidate = _from_gram(overlap, norms, shrink, tie_rank, count)
        else:
            by_candidate = _from_users(matrix, norms, shrink, tie_rank, count)
        self.weights = by_candidate.T.tocsr()
        self.set_factors(matrix, self.weights)


def _is_dense(items: int, paths: float) -> bool:
    return bool(items <= DENSE_ITEMS and items**2 < 4 * paths)


def _from_gram(
    overlap: np.ndarray, norms: np.ndarray, shrink: float, tie_rank: np.ndarray, count: int
) -> csr_array:
    items = len(norms)
    neighbors, similarity = np.empty((items, count), np.int32), np.empty((items, count), np.float32)
    for rows in np.array_split(np.arange(items), -(-items // _BLOCK)):
        cosine = _cosine(overlap[rows[0] : rows[-1] + 1], rows, norms, shrink)
        neighbors[rows] = top_k(cosine, count, tie_rank)
        similarity[rows] = np.take_along_axis(cosine, neighbors[rows], axis=1)
    found = neighbors != NO_ITEM
    starts = np.append(0, np.cumsum(found.sum(axis=1))).astype(np.int32)
    return csr_array((similarity[found], neighbors[found], starts), (items, items))


def _from_users(
    matrix: csr_array, norms: np.ndarray, shrink: float, tie_rank: np.ndarray, count: int
) -> csr_array:
    items, sizes = len(norms), row_sizes(matrix)
    most = int(np.bincount(matrix.indices, np.repeat(sizes, sizes), items).clip(max=count).sum())
    found = np.empty(most, np.float32), np.empty(most, np.int32), np.zeros(items + 1, np.int32)
    by_item, by_user = ((m.indptr, m.indices, m.data) for m in (matrix.T.tocsr(), matrix))
    by_tie_rank = np.argsort(tie_rank).astype(np.int32)
    _nearest(*by_item, *by_user, norms, shrink, tie_rank, by_tie_rank, count, *found)
    return csr_array(found, (items, items))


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
    count: int,
    similarity: np.ndarray,
    neighbors: np.ndarray,
    starts: np.ndarray,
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
        size, first = keep_best(found, cosines, size, count), starts[item]
        for place in range(size):
            neighbors[first + place] = by_tie_rank[found[place]]
            similarity[first + place] = cosines[place]
        starts[item + 1] = first + size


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
