"""Item-based nearest neighbours (Deshpande and Karypis 2004).

Two items' similarity is their shrunk cosine: overlap / (norm · norm + shrink), where the overlap is
the dot product of their columns. A user's score for an item is the sum of its similarities to those
of its nearest neighbours that the user has had.
"""

import math
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.products import gram
from driftcal.compute.selection import keep_best
from driftcal.compute.sparse import from_padded, item_to_item_paths, row_sizes
from driftcal.compute.top_k import NO_ITEM, top_k
from driftcal.config.base import Count, Number, Settings
from driftcal.models.sparse_product import SparseProductModel
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

#: Up to so many items (1 GB), all overlaps are kept as a dense Gram matrix for the whole grid, if
#: it is well filled: with under `_CELLS_PER_PATH` cells for each path from an item to an item.
DENSE_ITEMS = 16_000
_CELLS_PER_PATH = 4
#: So many rows of the Gram matrix are turned into cosines at a time.
_BLOCK_ITEMS = 128
#: On a slow core, for the estimate of time.
_OPERATIONS_PER_SECOND = 1e8


class ItemKNN(SparseProductModel):
    meaning = "items that are often had together with the user's own"
    title = "ItemKNN"
    cites = ("deshpande2004",)

    class Options(Settings):
        neighbors: Count = 100
        shrink: Annotated[Number, Field(ge=0)] = 0

    options: Options

    def fit(self, training: Training) -> None:
        matrix = self.first_matrix(training.matrix)
        items = matrix.shape[1]
        norms = np.sqrt(np.bincount(matrix.indices, training.matrix.data**2, items))
        shrink, count = float(self.options.shrink), min(self.options.neighbors, items)
        if _suits_gram_matrix(items, item_to_item_paths(matrix)):
            overlaps = training.cached("gram", lambda: gram(matrix, matrix))
            neighbors = _dense_neighbors(overlaps, norms, shrink, training.tie_rank, count)
        else:
            neighbors = _sparse_neighbors(matrix, norms, shrink, training.tie_rank, count)
        self.set_matrices(matrix, neighbors.T.tocsr())

    def memory(self, users: int, items: int) -> float:
        gram_bytes = 4 * items**2 if items <= DENSE_ITEMS else 0
        return gram_bytes + 32 * items * min(self.options.neighbors, items)

    def likely_memory(self, shape: Shape) -> float:
        gram_bytes = 4 * shape.items**2 if _suits_gram_matrix(shape.items, shape.paths) else 0
        links = min(shape.items * min(self.options.neighbors, shape.items), shape.paths)
        return gram_bytes + 32 * links

    def seconds(self, shape: Shape) -> float:
        operations = shape.paths + shape.rows * self.options.neighbors
        return operations / _OPERATIONS_PER_SECOND + super().seconds(shape)


def _suits_gram_matrix(items: int, paths: float) -> bool:
    return items <= DENSE_ITEMS and items**2 < _CELLS_PER_PATH * paths


def _dense_neighbors(
    overlaps: np.ndarray, norms: np.ndarray, shrink: float, tie_rank: np.ndarray, count: int
) -> csr_array:
    """Return items by items, where a row has the similarities of its `count` nearest neighbours."""
    items = len(norms)
    neighbors = np.empty((items, count), np.int32)
    similarities = np.empty((items, count), np.float32)
    for rows in np.array_split(np.arange(items), math.ceil(items / _BLOCK_ITEMS)):
        cosines = _cosines(overlaps[rows[0] : rows[-1] + 1], rows, norms, shrink)
        neighbors[rows] = top_k(cosines, count, tie_rank)
        similarities[rows] = np.take_along_axis(cosines, neighbors[rows], axis=1)
    return from_padded(neighbors, similarities, neighbors != NO_ITEM, width=items)


@kernel
def _cosines(
    overlaps: np.ndarray, rows: np.ndarray, norms: np.ndarray, shrink: float
) -> np.ndarray:
    """Return the shrunk cosines for some `rows` of the Gram matrix.

    Minus infinity marks what is no neighbour: the item itself, and items with no common user.
    """
    cosines = np.empty(overlaps.shape, np.float32)
    for row in range(len(rows)):
        item = rows[row]
        norm = norms[item]
        for other in range(len(norms)):
            overlap = overlaps[row, other]
            cosine = overlap / (norm * norms[other] + shrink)
            cosines[row, other] = cosine if overlap > 0 else -np.inf
        cosines[row, item] = -np.inf
    return cosines


def _sparse_neighbors(
    matrix: csr_array, norms: np.ndarray, shrink: float, tie_rank: np.ndarray, count: int
) -> csr_array:
    """Return what `_dense_neighbors` does, with work only where two items share a user."""
    items, user_sizes = len(norms), row_sizes(matrix)
    paths_per_item = np.bincount(matrix.indices, np.repeat(user_sizes, user_sizes), items)
    most_links = int(paths_per_item.clip(max=count).sum())
    similarities = np.empty(most_links, np.float32)
    neighbors = np.empty(most_links, np.int32)
    indptr = np.zeros(items + 1, np.int32)
    by_item = matrix.T.tocsr()
    item_of_rank = np.argsort(tie_rank).astype(np.int32)
    _find_neighbors(
        *(by_item.indptr, by_item.indices, by_item.data),
        *(matrix.indptr, matrix.indices, matrix.data),
        *(norms, shrink, tie_rank, item_of_rank, count),
        *(indptr, neighbors, similarities),
    )
    return csr_array((similarities, neighbors, indptr), (items, items))


@kernel
def _find_neighbors(
    item_indptr: np.ndarray,
    item_users: np.ndarray,
    item_values: np.ndarray,
    user_indptr: np.ndarray,
    user_items: np.ndarray,
    user_values: np.ndarray,
    norms: np.ndarray,
    shrink: float,
    tie_rank: np.ndarray,
    item_of_rank: np.ndarray,
    count: int,
    indptr: np.ndarray,
    neighbors: np.ndarray,
    similarities: np.ndarray,
) -> None:
    """Fill the last three arrays, which are the result in CSR form, one item at a time.

    The inner loops have no branches: they always write to the next free slot of `candidates`, and
    move on to another slot only if what they wrote should stay.
    """
    items = len(norms)
    overlaps = np.zeros(items, np.float32)
    last_reached_from = np.full(items, -1, np.int32)
    candidates = np.empty(items + 1, np.int32)
    cosines = np.empty(items, np.float32)
    for item in range(items):
        # Sum the overlaps through each of the item's users, and note each other item once.
        reached = 0
        for entry in range(item_indptr[item], item_indptr[item + 1]):
            user, value = item_users[entry], item_values[entry]
            for link in range(np.uint64(user_indptr[user]), np.uint64(user_indptr[user + 1])):
                other = np.uint32(user_items[link])
                candidates[reached] = other
                reached += last_reached_from[other] != item
                last_reached_from[other] = item
                overlaps[other] += value * user_values[link]

        # Turn the overlaps into cosines. From here on a candidate is known by its tie rank, since
        # `keep_best` gives a tie to the lower number.
        size = 0
        for slot in range(reached):
            other = np.uint32(candidates[slot])
            overlap = overlaps[other]
            overlaps[other] = 0
            candidates[size] = tie_rank[other]
            cosines[size] = overlap / (norms[item] * norms[other] + shrink)
            size += (overlap > 0) & (other != item)

        kept = keep_best(candidates, cosines, size, count)
        start = indptr[item]
        for slot in range(kept):
            neighbors[start + slot] = item_of_rank[candidates[slot]]
            similarities[start + slot] = cosines[slot]
        indptr[item + 1] = start + kept
