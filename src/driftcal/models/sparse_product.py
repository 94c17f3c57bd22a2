"""Models whose scores are a product of sparse matrices, so that work follows the non-zeros."""

from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.products import sparse_product, thin_product
from driftcal.compute.sparse import row_sizes, with_values
from driftcal.models.base import Model
from driftcal.models.blocks import SparseScores


class Factored(Model):
    def set_factors(self, *factors: csr_array) -> None:
        """The first has a row for each user, and the last a column for each item."""
        self.factors, steps = factors, row_sizes(factors[-1]).astype(np.float64)
        for factor in factors[-2::-1]:
            steps = with_values(factor, np.ones(factor.nnz, np.float32)) @ steps
        items = factors[-1].shape[1]
        self.listed_per_user = float(steps.clip(max=items).mean())
        # Where a user reaches much of the catalogue anyway, a dense row is quicker.
        self.is_sparse = bool(4 * steps.mean() < items)

    zero_is_neutral = True
    stochastic = False
    quick = True

    def _all_but_the_last(self, users: np.ndarray) -> csr_array:
        return reduce(thin_product, self.factors[1:-1], self.factors[0][users])

    def score(self, users: np.ndarray) -> np.ndarray:
        left = self._all_but_the_last(users)
        return sparse_product(left, np.arange(len(users)), self.factors[-1])

    def sparse(self, users: np.ndarray) -> SparseScores:
        listed = thin_product(self._all_but_the_last(users), self.factors[-1])
        return SparseScores(listed, np.zeros(listed.shape[1], listed.dtype))
