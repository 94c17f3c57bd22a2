"""Products of sparse matrices, against NumPy's of dense ones."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from support.matrices import links, seeds

from driftcal.compute.products import Strips, dense_product, gram, sparse_product


@given(seed=seeds, items=st.integers(1, 150), density=st.sampled_from([0.02, 0.6]))
def test_products_equal_dense_ones(seed, items, density):
    left = links(seed, 20, items, density, weighted=True)
    right = links(seed + 1, 20, items, density, weighted=True)
    square = left.T @ right
    assert_allclose(gram(csr_array(left), csr_array(right)), square)
    assert_allclose(sparse_product(csr_array(left.T), csr_array(right)).toarray(), square)

    rows = np.array([3, 0, 19])
    assert_allclose(dense_product(csr_array(left), rows, csr_array(square)), left[rows] @ square)
    strips = Strips(square, np.arange(items), items, np.float64)
    assert_allclose(strips.product(csr_array(left), rows), left[rows] @ square)
