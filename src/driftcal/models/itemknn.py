"""Item-based nearest neighbours by shrunk cosine."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.products import gram, sparse_product
from driftcal.compute.top_k import NO_ITEM, top_k
from driftcal.config.base import Count, Number, Settings
from driftcal.models.base import Model
from driftcal.tasks.training import Training

# Up to here the Gram matrix (1 GB) is kept for the whole grid. Beyond, it is made in blocks.
DENSE_ITEMS = 16_000
_BLOCK = 128


class ItemKNN(Model):
    class Options(Settings):
        neighbors: Count = 100
        shrink: Annotated[Number, Field(ge=0)] = 0

    def memory(self, users: int, items: int) -> float:
        neighbors = min(self.options.neighbors, items)
        return 4 * items**2 * (items <= DENSE_ITEMS) + 32 * items * neighbors

    def fit(self, training: Training) -> None:
        self.matrix = training.matrix.astype(np.float32)
        items = self.matrix.shape[1]
        squares = np.bincount(self.matrix.indices, training.matrix.data**2, items)
        norms = np.sqrt(squares)
        count = min(self.options.neighbors, items)
        neighbors = np.empty((items, count), np.int32)
        similarity = np.empty((items, count), np.float32)
        for rows, overlap in self._overlaps(training):
            cosine = _cosine(overlap, rows, norms, float(self.options.shrink))
            neighbors[rows] = top_k(cosine, count, training.tie_rank)
            similarity[rows] = np.take_along_axis(cosine, neighbors[rows], axis=1)
        found = neighbors != NO_ITEM
        starts = np.append(0, np.cumsum(found.sum(axis=1))).astype(np.int32)
        by_candidate = csr_array((similarity[found], neighbors[found], starts), (items, items))
        self.weights = by_candidate.T.tocsr()

    def _overlaps(self, training: Training) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        items = self.matrix.shape[1]
        blocks = (np.arange(at, min(at + _BLOCK, items)) for at in range(0, items, _BLOCK))
        if items <= DENSE_ITEMS:
            whole = training.shared("gram", lambda: gram(self.matrix, self.matrix))
            return ((rows, whole[rows[0] : rows[-1] + 1]) for rows in blocks)
        by_item = self.matrix.T.tocsr()
        return ((rows, sparse_product(by_item, rows, self.matrix)) for rows in blocks)

    def score(self, users: np.ndarray) -> np.ndarray:
        return sparse_product(self.matrix, users, self.weights)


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
