"""The best columns of dense and of sparse rows, against a sort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from support.matrices import seeds

from driftcal.compute.top_k import top_k
from driftcal.errors import DivergedError
from driftcal.models.blocks import DenseBlock, SparseBlock


@given(
    seed=seeds,
    items=st.integers(1, 300),
    k=st.integers(1, 40),
    max_score=st.sampled_from([3, 1000]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_top_k_is_a_sort_by_score_then_tie_rank(seed, items, k, max_score, dtype):
    random = np.random.default_rng(seed)
    scores = random.integers(-max_score, max_score, (6, items)).astype(dtype)
    scores[random.random(scores.shape) < random.random((6, 1))] = -np.inf
    tie_rank = random.permutation(items).astype(np.int32)
    for row, chosen in zip(scores, top_k(scores, k, tie_rank), strict=True):
        expected = [item for item in np.lexsort((tie_rank, -row)) if row[item] > -np.inf][:k]
        assert chosen.tolist() == expected + [-1] * (k - len(expected))


@pytest.mark.parametrize("column", [0, 20, 34])
def test_a_score_that_is_no_number_is_refused(column):
    scores = np.ones((1, 35), np.float32)
    scores[0, column] = np.nan
    with pytest.raises(DivergedError):
        top_k(scores, 3, np.arange(35, dtype=np.int32))


@given(seed=seeds, k=st.integers(1, 90), density=st.sampled_from([0, 0.1, 0.9]))
def test_sparse_rows_give_the_lists_of_dense_ones(seed, k, density):
    random, shape = np.random.default_rng(seed), (9, 70)
    user, item = np.nonzero(random.random(shape) < density)
    listed = csr_array((random.integers(-2, 4, len(user)).astype(float), (user, item)), shape)
    defaults = np.where(random.random((2, 70)) < 0.1, -np.inf, random.integers(0, 3, (2, 70)))
    hidden = csr_array(random.random(shape) < 0.2)
    users, tie_rank = np.arange(9), random.permutation(70).astype(np.int32)
    is_absent = np.diff(listed.indptr) == 0
    sparse = SparseBlock(users, tie_rank, True, False, listed, defaults, is_absent, hidden)
    dense = DenseBlock(users, tie_rank, True, False, sparse.scores)

    for from_sparse, from_dense in zip(sparse.top(k), dense.top(k), strict=True):
        assert from_sparse.tolist() == from_dense.tolist()
    boost = random.integers(0, 3, 70) / 2
    assert sparse.boosted(boost).lists(k).tolist() == dense.boosted(boost).lists(k).tolist()
