"""EASE (Steck 2019): a closed-form item-to-item regression."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.components import Usage
from driftcal.compute.products import Strips, gram
from driftcal.config.base import Count, Number, Settings
from driftcal.errors import DivergedError
from driftcal.models.base import Model
from driftcal.models.blocks import SparseScores
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

_BLOCK = 256
# Times the smallest decay weight, anything less would be a denormal float32, which is slow.
_NEGLIGIBLE = 1e-25


class Ease(Model):
    meaning = "a model that learns how much each item speaks for each other one"
    title = "EASE"
    cites = ("steck2019",)

    class Options(Settings):
        regularization: Annotated[Number, Field(gt=0)] = 250
        #: Only so many of the most popular items are read and scored.
        max_items: Count | None = None

    listed_if_set = ("max_items",)
    remedy = "set its max_items, such as to 10000"
    zero_is_neutral = True
    stochastic = False
    quick = True

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        if not (sizes := usage.sizes("max_items")):
            return []
        where = " where max items was set" if None in usage.axes["max_items"] else ""
        return [f"{usage.name} scored only a shortlist of up to {sizes} popular items{where}."]

    def _head(self, items: int) -> int:
        return min(items, self.options.max_items or items)

    def memory(self, users: int, items: int) -> float:
        return (8 + 8 + 4) * self._head(items) ** 2  # The Gram matrix, its inverse and the weights.

    def seconds(self, shape: Shape) -> float:
        head = self._head(shape.items)
        return (
            head**3 / 1e10 + shape.rows * head / 1e9 + super().seconds(shape._replace(items=head))
        )

    def fit(self, training: Training) -> None:
        active, self.items = np.flatnonzero(training.item_degree), training.matrix.shape[1]
        self.head = head = active[training.tie_rank[active] < self._head(len(active))]
        matrix = training.matrix[:, head]
        overlap = training.cached(("ease", len(head)), lambda: gram(matrix, matrix))
        weights = regression(overlap.copy(), self.options.regularization)
        self.matrix, self.listed_per_user = matrix.astype(np.float32), len(head)
        self.is_sparse = 4 * len(head) < self.items
        columns, width = (np.arange(len(head)), len(head)) if self.is_sparse else (head, self.items)
        self.weights = Strips(weights, columns, width, np.float32)

    def score(self, users: np.ndarray) -> np.ndarray:
        return super().score(users) if self.is_sparse else self.weights.product(self.matrix, users)

    def sparse(self, users: np.ndarray) -> SparseScores:
        has_rows = self.matrix.indptr[users + 1] > self.matrix.indptr[users]
        scores = self.weights.product(self.matrix, users[has_rows])
        columns = np.tile(self.head.astype(np.int32), len(scores))
        starts = np.append(0, has_rows.cumsum() * len(self.head)).astype(np.int32)
        listed = csr_array((scores.ravel(), columns, starts), (len(users), self.items))
        return SparseScores(listed, np.zeros(self.items, np.float32))


def regression(inverse: np.ndarray, regularization: float) -> np.ndarray:
    """EASE's weights, written over the Gram matrix that is given, and in its precision."""
    from scipy.linalg import get_lapack_funcs

    factorise, invert = get_lapack_funcs(("potrf", "potri"), (inverse,))
    inverse[np.diag_indices_from(inverse)] += regularization
    # LAPACK works in place on the transpose, and fills what is the lower triangle here.
    _, failed = factorise(inverse.T, overwrite_a=True, clean=False)
    if failed or invert(inverse.T, overwrite_c=True)[1]:
        raise DivergedError("the Gram matrix is singular: raise regularization")
    for start in range(0, len(inverse), _BLOCK):
        rows, rest = slice(start, start + _BLOCK), slice(start + _BLOCK, None)
        inverse[rows, rest] = inverse[rest, rows].T
        inverse[rows, rows] = np.tril(inverse[rows, rows]) + np.tril(inverse[rows, rows], -1).T
    inverse /= -inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    for row in inverse:
        row[np.abs(row) < _NEGLIGIBLE] = 0
    return inverse
