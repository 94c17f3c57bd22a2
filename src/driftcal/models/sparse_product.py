"""The base class of ItemKNN and the random walks, whose scores are a product of sparse matrices."""

from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.products import dense_product, sparse_product
from driftcal.compute.sparse import row_sizes, with_values
from driftcal.models.base import Model
from driftcal.models.blocks import SparseScores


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
