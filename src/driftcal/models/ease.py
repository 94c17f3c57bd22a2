"""EASE (Steck 2019): a ridge regression of each item on all the others, in closed form.

With X as users by items and P = (XᵀX + regularization · I)⁻¹, the weights are B = −P / diag(P) with
a zero diagonal, and the scores are XB.
"""

from copy import copy
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.components import Usage
from driftcal.compute.arrays import Arrays
from driftcal.compute.products import Strips, gram
from driftcal.config.base import Count, Number, Settings
from driftcal.errors import DivergedError
from driftcal.models.base import Model
from driftcal.models.blocks import SparseScores
from driftcal.models.fitted_scores import WithNewItems
from driftcal.models.scoring import Scoring
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.request import Request
from driftcal.protocols.tasks.training import Training

#: The inverse is mirrored so many rows at a time, so that no copy of the whole matrix is made.
_MIRRORED_ROWS = 256
#: Smaller weights are set to 0. Multiplied by the smallest decay weight, they would be denormal
#: float32s, which are slow.
_NEGLIGIBLE_WEIGHT = 1e-25


class Ease(Model):
    meaning = "a model that learns how much each item speaks for each other one"
    title = "EASE"
    cites = ("steck2019",)

    class Options(Settings):
        regularization: Annotated[Number, Field(gt=0)] = 250
        #: Only so many of the most popular items are read and scored. The others score 0.
        max_items: Count | None = None

    options: Options

    listed_if_set = ("max_items",)
    memory_advice = "set its max_items, such as to 10000"
    zero_is_neutral = True
    stochastic = False
    is_quick = True

    def fit(self, training: Training) -> None:
        items_with_rows = np.flatnonzero(training.item_degree)
        size = self._shortlist_size(len(items_with_rows))
        self.shortlist = items_with_rows[training.tie_rank[items_with_rows] < size]

        matrix = training.matrix[:, self.shortlist]
        # Every regularization in the grid starts from the same Gram matrix.
        gram_matrix = training.cached(("ease", size), lambda: gram(matrix, matrix))
        self._set_weights(regression(gram_matrix.copy(), self.options.regularization), training)
        self.matrix = matrix.astype(np.float32)

    def _set_weights(self, weights: np.ndarray, training: Training) -> None:
        self.item_count = training.matrix.shape[1]
        self.listed_per_user = size = len(self.shortlist)
        self.is_sparse = 4 * size < self.item_count
        if self.is_sparse:  # The product has a column for each item of the shortlist.
            self.weights = Strips(weights, np.arange(size), size, np.float32)
        else:
            self.weights = Strips(weights, self.shortlist, self.item_count, np.float32)

    def for_request(self, request: Request) -> Scoring:
        model = copy(self)
        model.matrix = request.matrix[:, self.shortlist].astype(np.float32)
        return WithNewItems(model, request)

    def to_arrays(self) -> Arrays:
        return {"shortlist": self.shortlist, "weights": self.weights.matrix()}

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        self.shortlist = arrays["shortlist"]
        self._set_weights(arrays["weights"], training)

    def _shortlist_size(self, items: int) -> int:
        return min(items, self.options.max_items or items)

    def score(self, users: np.ndarray) -> np.ndarray:
        if self.is_sparse:
            return self.sparse_scores(users).dense()
        return self.weights.product(self.matrix, users)

    def sparse_scores(self, users: np.ndarray) -> SparseScores:
        """List the whole shortlist for each user who has had an item of it."""
        has_rows = self.matrix.indptr[users + 1] > self.matrix.indptr[users]
        scores = self.weights.product(self.matrix, users[has_rows])
        indices = np.tile(self.shortlist.astype(np.int32), len(scores))
        indptr = np.append(0, has_rows.cumsum() * len(self.shortlist)).astype(np.int32)
        listed = csr_array((scores.ravel(), indices, indptr), (len(users), self.item_count))
        return SparseScores(listed, rest=np.zeros(self.item_count, np.float32))

    def memory(self, users: int, items: int) -> float:
        # The Gram matrix and its inverse are float64, and the weights are float32.
        return (8 + 8 + 4) * self._shortlist_size(items) ** 2

    def seconds(self, shape: Shape) -> float:
        size = self._shortlist_size(shape.items)
        inverting, multiplying = size**3 / 1e10, shape.rows * size / 1e9
        return inverting + multiplying + super().seconds(shape._replace(items=size))

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        sizes = usage.sizes("max_items")
        if not sizes:
            return []
        where = " where max items was set" if None in usage.axes["max_items"] else ""
        return [f"{usage.name} scored only a shortlist of up to {sizes} popular items{where}."]


def regression(gram_matrix: np.ndarray, regularization: float) -> np.ndarray:
    """Return EASE's weights. They overwrite the Gram matrix, and have its precision."""
    gram_matrix[np.diag_indices_from(gram_matrix)] += regularization
    weights = _invert_in_place(gram_matrix)
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    for row in weights:
        row[np.abs(row) < _NEGLIGIBLE_WEIGHT] = 0
    return weights


def _invert_in_place(matrix: np.ndarray) -> np.ndarray:
    """Return the inverse of a positive definite matrix, by its Cholesky factor."""
    from scipy.linalg import get_lapack_funcs

    cholesky, invert = get_lapack_funcs(("potrf", "potri"), (matrix,))
    # LAPACK works in place on the transpose, and fills what is the lower triangle here.
    _, error_code = cholesky(matrix.T, overwrite_a=True, clean=False)
    if not error_code:
        _, error_code = invert(matrix.T, overwrite_c=True)
    if error_code:
        raise DivergedError("the Gram matrix is singular: raise regularization")
    _mirror_lower_triangle(matrix)
    return matrix


def _mirror_lower_triangle(matrix: np.ndarray) -> None:
    for start in range(0, len(matrix), _MIRRORED_ROWS):
        rows, later = slice(start, start + _MIRRORED_ROWS), slice(start + _MIRRORED_ROWS, None)
        matrix[rows, later] = matrix[later, rows].T
        square = matrix[rows, rows]
        matrix[rows, rows] = np.tril(square) + np.tril(square, -1).T
