"""The quick ways to order and to select, beside NumPy's plain one."""

import numpy as np
import pytest

from driftcal.compute.jit import kernel
from driftcal.compute.selection import keep_best, keep_best_packed, packed
from driftcal.compute.sorting import descending_order


@pytest.mark.parametrize("count", [1, 64, 300, 400])
def test_descending_order_is_a_stable_argsort(count):
    random = np.random.default_rng(0)
    special = [0.0, -0.0, np.inf, -np.inf, -1e30, 1e-40]
    values = random.choice([*random.normal(size=50), *special], (7, 300)).astype(np.float32)
    expected = np.argsort(-values, axis=1, kind="stable")[:, :count]
    assert (descending_order(values, count) == expected).all()


@kernel
def _select_both_ways(items, values, count):
    entries = np.array([packed(items[place], values[place]) for place in range(len(items))])
    size = keep_best_packed(entries, len(items), count)
    return entries[:size], items[: keep_best(items, values, len(items), count)]


@pytest.mark.parametrize("count", [0, 10, 500])
def test_packed_entries_are_selected_in_the_same_order(count):
    random = np.random.default_rng(0)
    items = random.permutation(400).astype(np.int32)
    values = random.integers(0, 30, 400).astype(np.float32) / 7
    best = items[np.lexsort((items, -values))[:count]]
    from_packed, from_plain = _select_both_ways(items, values, count)
    assert from_packed.tolist() == from_plain.tolist()
    assert set(from_packed) == set(best)
