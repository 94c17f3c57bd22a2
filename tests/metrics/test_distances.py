"""The bounded distances, beside SciPy and a case worked by hand."""

import numpy as np
from hypothesis import given
from scipy.sparse import csr_array
from scipy.spatial.distance import euclidean, jensenshannon
from support.matrices import context_of, links, seeds, task_of

from driftcal.metrics.distances import popularity_groups
from driftcal.metrics.registry import METRICS


@given(seeds)
def test_category_distances_are_scipys(seed):
    history, categories = links(seed), links(seed + 1, 15, 4)
    random = np.random.default_rng(seed)
    categories /= categories.sum(axis=1, keepdims=True).clip(1)
    lists = np.array([random.permutation(15)[:3] for _ in history])
    lists[1] = lists[2, 1:] = -1  # An empty list, and a short one.
    context = context_of(task_of(history), 3, csr_array(categories))
    expected = []
    for consumed, items in zip(history, lists, strict=True):
        p, q = consumed @ categories, categories[items[items >= 0]].sum(axis=0)
        if not (p.any() and q.any()):
            expected.append([1 if p.any() else np.nan] * 2)
            continue
        p, q = p / p.sum(), q / q.sum()
        divergence = 0 if np.allclose(p, q) else jensenshannon(p, q, 2) ** 2
        expected.append([euclidean(p**0.5, q**0.5) / 2**0.5, divergence])
    measured = [
        METRICS.build(name, {}).measure(lists, context) for name in ("hellinger", "jensen_shannon")
    ]
    np.testing.assert_allclose(np.transpose(measured), expected, atol=1e-12)


def test_popularity_miscalibration_by_hand():
    """Of 20 rows, item 0 alone holds a fifth, and so do the items from 4 on."""
    history = np.arange(7)[:, None] < np.array([6, 4, 3, 3, 2, 1, 1, 0])
    assert popularity_groups(csr_array(history)).indices.tolist() == [0, 1, 1, 1, 2, 2, 2, 2]
    lists = np.array([[0, 1], [7, 6], [0, 4], [1, 0], [-1, -1], [5, 7], [0, 1]])
    measured = METRICS.build("popularity_miscalibration", {}).measure(
        lists, context_of(task_of(history), 2)
    )
    mixes = [([1, 3, 3], [1, 1, 0]), ([1, 3, 1], [0, 0, 2]), ([1, 3, 0], [1, 0, 1])]
    expected = [jensenshannon(p, q, 2) ** 2 for p, q in mixes]
    np.testing.assert_allclose(measured, [*expected, 0, 1, 1, np.nan], atol=1e-12)
