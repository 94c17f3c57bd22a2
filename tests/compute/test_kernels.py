import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from support.matrices import links, seeds

from driftcal.compute.products import Strips, gram, sparse_product
from driftcal.compute.top_k import top_k
from driftcal.errors import DivergedError
from driftcal.models.blocks import DenseBlock, SparseBlock


@given(
    seeds,
    st.integers(1, 300),
    st.integers(1, 40),
    st.sampled_from([3, 1000]),
    st.sampled_from("fd"),
)
def test_top_k_is_a_sort_by_score_then_tie_rank(seed, items, k, levels, dtype):
    random = np.random.default_rng(seed)
    scores = random.integers(-levels, levels, (6, items)).astype(dtype)
    scores[random.random(scores.shape) < random.random((6, 1))] = -np.inf
    tie_rank = random.permutation(items).astype(np.int32)
    for row, chosen in zip(scores, top_k(scores, k, tie_rank), strict=True):
        expected = [i for i in np.lexsort((tie_rank, -row)) if row[i] > -np.inf][:k]
        assert chosen.tolist() == expected + [-1] * (k - len(expected))


@pytest.mark.parametrize("place", [0, 20, 34])
def test_a_score_that_is_no_number_is_refused(place):
    scores = np.ones((1, 35), np.float32)
    scores[0, place] = np.nan
    with pytest.raises(DivergedError):
        top_k(scores, 3, np.arange(35, dtype=np.int32))


@given(seeds, st.integers(1, 150), st.sampled_from([0.02, 0.6]))
def test_products_equal_dense_ones(seed, items, density):
    left, right = (links(seed + n, 20, items, density, weighted=True) for n in (0, 1))
    rows, square = np.array([3, 0, 19]), left.T @ right
    np.testing.assert_allclose(gram(csr_array(left), csr_array(right)), square)
    np.testing.assert_allclose(
        sparse_product(csr_array(left), rows, csr_array(square)), left[rows] @ square
    )
    strips = Strips(square, np.arange(items), items, np.float64)
    np.testing.assert_allclose(strips.product(csr_array(left), rows), left[rows] @ square)


def compile_at_once(count, **variables):
    code = (
        "import numpy as np; from driftcal.compute import jit;"
        "from driftcal.rerankers.ranks import sort_keys;"
        "print(sort_keys(np.float32([[1, 2]])).argmin(), jit.cache_folder())"
    )
    running = [
        subprocess.Popen(
            [sys.executable, "-c", code],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        for _ in range(count)
    ]
    return [process.communicate()[0].split() for process in running]


def test_jobs_that_start_together_share_one_cache_per_cpu_type(tmp_path):
    from llvmlite.binding import get_host_cpu_name

    for best, folder in compile_at_once(3, NUMBA_CACHE_DIR=str(tmp_path)):
        assert best == "1"
        assert folder.startswith(str(tmp_path / get_host_cpu_name()))
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


def test_a_cache_folder_that_cannot_be_made_is_replaced(tmp_path):
    (tmp_path / "file").touch()
    [(best, folder)] = compile_at_once(
        1, NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"), TMPDIR=str(tmp_path)
    )
    assert best == "1"
    assert folder.startswith(str(tmp_path / "driftcal-"))


@given(st.integers(0, 2**32), st.integers(1, 90), st.sampled_from([0, 0.1, 0.9]))
def test_sparse_rows_give_the_lists_of_dense_ones(seed, k, density):
    random = np.random.default_rng(seed)
    user, item = np.nonzero(random.random((9, 70)) < density)
    listed = csr_array((random.integers(-2, 4, len(user)).astype(float), (user, item)), (9, 70))
    rests = np.where(random.random((2, 70)) < 0.1, -np.inf, random.integers(0, 3, (2, 70)))
    hidden, tie_rank = csr_array(random.random((9, 70)) < 0.2), random.permutation(70).astype("i")
    is_absent = np.diff(listed.indptr) == 0
    block = SparseBlock(np.arange(9), tie_rank, True, False, listed, rests, is_absent, hidden)
    dense, boost = (
        DenseBlock(np.arange(9), tie_rank, True, False, block.scores),
        random.integers(0, 3, 70) / 2,
    )
    for found, expected in zip(block.top(k), dense.top(k), strict=True):
        assert found.tolist() == expected.tolist()
    assert block.boosted(boost).lists(k).tolist() == dense.boosted(boost).lists(k).tolist()
