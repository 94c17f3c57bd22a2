"""The base class of ItemKNN and the random walks, whose scores are a product of sparse matrices."""

from copy import copy
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.arrays import Arrays, group_of, nested, sparse_from_arrays, sparse_to_arrays
from driftcal.compute.products import dense_product, sparse_product
from driftcal.compute.sparse import row_sizes, with_values
from driftcal.models.base import Model
from driftcal.models.blocks import SparseScores
from driftcal.models.fitted_scores import WithNewItems
from driftcal.models.scoring import Scoring
from driftcal.protocols.tasks.request import Request
from driftcal.protocols.tasks.training import Training

#: The names under which the matrices after the first are saved.
_LATER_MATRICES = ("second", "third")


class SparseProductModel(Model):
    """Its `fit` calls `set_matrices`. The product is taken for one block of users at a time."""

    zero_is_neutral = True
    stochastic = False
    is_quick = True

    def set_matrices(self, *matrices: csr_array) -> None:
        """Score by the product of these matrices. That product must be users by items."""
        self.matrices = matrices
        items = matrices[-1].shape[1]
        paths = _paths_per_row(matrices)
        self.listed_per_user = float(paths.clip(max=items).mean())
        # Where a user reaches much of the catalogue anyway, a dense row is quicker.
        self.is_sparse = bool(4 * paths.mean() < items)

    def first_matrix(self, matrix: csr_array) -> csr_array:
        """Return the first of the matrices, for the users of this training matrix."""
        return matrix.astype(np.float32)

    def for_request(self, request: Request) -> Scoring:
        model = copy(self)
        model.matrices = self.first_matrix(request.matrix_of_fitted_items), *self.matrices[1:]
        return WithNewItems(model, request)

    def to_arrays(self) -> Arrays:
        """The first matrix is made from the users' rows, so only the others are saved."""
        later = zip(_LATER_MATRICES, self.matrices[1:], strict=False)
        return nested({name: sparse_to_arrays(matrix) for name, matrix in later})

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        groups = [group_of(arrays, name) for name in _LATER_MATRICES]
        later = [sparse_from_arrays(group) for group in groups if group]
        self.set_matrices(self.first_matrix(training.matrix), *later)

    def score(self, users: np.ndarray) -> np.ndarray:
        left = self._product_before_last(users)
        return dense_product(left, np.arange(len(users)), self.matrices[-1])

    def sparse_scores(self, users: np.ndarray) -> SparseScores:
        listed = sparse_product(self._product_before_last(users), self.matrices[-1])
        return SparseScores(listed, rest=np.zeros(listed.shape[1], listed.dtype))

    def _product_before_last(self, users: np.ndarray) -> csr_array:
        first, *middle, _ = self.matrices
        return reduce(sparse_product, middle, first[users])


def _paths_per_row(matrices: tuple[csr_array, ...]) -> np.ndarray:
    """Return the number of terms in each row of the product, which bounds the row's entries."""
    *earlier, last = matrices
    paths = row_sizes(last).astype(np.float64)
    for matrix in reversed(earlier):
        paths = with_values(matrix, np.ones(matrix.nnz, np.float32)) @ paths
    return paths
