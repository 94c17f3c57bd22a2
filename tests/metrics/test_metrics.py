"""The usual metrics, on cases worked by hand and against their definitions."""

import itertools
from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from support.matrices import context_of, links, seeds, task_of

from driftcal.config.studies import Study
from driftcal.metrics.registry import METRICS, USUAL
from driftcal.metrics.suite import MetricSuite

CATEGORIES = csr_array([[1, 0], [0.5, 0.5], [0, 1], [0, 0]])
SUITE = MetricSuite(Study(dataset="d", protocol="random", metrics=list(METRICS.built_in)), {})


def per_user(lists, history, relevant, categories=CATEGORIES, calibration=None, **task_fields):
    """Return each user's value of each metric, by the metric's name."""
    task = task_of(history, relevant, **task_fields)
    context = context_of(task, len(lists[0]), categories, **(calibration or {}))
    return dict(zip(SUITE.per_user, SUITE.measure(np.array(lists, np.int32), context), strict=True))


def test_accuracy_by_hand():
    lists = [[0, 1], [0, 1], [-1, -1], [0, 1]]
    relevant = [[0, 1, 0, 0], [1, 1, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0]]
    values = per_user(lists, np.eye(4), relevant)
    np.testing.assert_allclose(values["ndcg"], [1 / log2(3), 1, 0, np.nan])
    np.testing.assert_allclose(values["recall"], [1, 0.5, 0, np.nan])
    np.testing.assert_allclose(values["precision"], [0.5, 1, 0, np.nan])
    assert per_user(lists, np.eye(4), relevant, precision_over_all=True)["precision"][3] == 0


def test_miscalibration_by_hand():
    history = [[1, 1, 0, 1], [1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 1, 0, 0]]
    values = per_user([[1, 3], [2, -1], [3, -1], [0, 1], [0, 2]], history, None)["miscalibration"]
    mixed = 0.75 * log2(0.75 / (0.495 + 0.0075)) + 0.25 * log2(0.25 / (0.495 + 0.0025))
    np.testing.assert_allclose(values, [mixed, log2(100), log2(100), np.nan, 0], atol=1e-12)


def test_smoothing_and_base_are_settings():
    values = per_user([[2]], [[1, 0, 0, 0]], None, calibration={"smoothing": 0.001, "base": 10})
    assert values["miscalibration"][0] == pytest.approx(3)


def test_novelty_by_hand():
    history = [[1, 1, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0]]
    assert per_user([[1, 2], [0, -1], [2, 3]], history, None)["novelty"].tolist() == [1.5, 0, 2]


def test_even_and_piled_up_lists():
    assert SUITE.measure_overall(np.array([[0, 1], [2, 3]]), 4) == {
        "hamming": 1,
        "evenness": 1,
        "gini": 0,
        "coverage": 1,
    }
    assert SUITE.measure_overall(np.array([[0], [0]]), 4) == {
        "hamming": 0,
        "evenness": 0,
        "gini": 1,
        "coverage": 0.25,
    }


@given(seeds, st.integers(1, 8))
def test_metrics_stay_in_range_and_match_their_pairwise_forms(seed, k):
    random = np.random.default_rng(seed)
    lists = np.array([random.permutation(15)[:k] for _ in range(12)])
    for items in lists[1:]:
        items[random.integers(0, k + 1) :] = -1
    categories = links(seed, 15, 4)
    categories = csr_array(categories / categories.sum(axis=1, keepdims=True).clip(1))
    maxima = {"miscalibration": log2(100) + 1e-12, "novelty": log2(13)}
    values = per_user(lists, links(seed + 1), links(seed + 2), categories) | SUITE.measure_overall(
        lists, 15
    )
    for name in USUAL:
        assert 0 <= np.nanmin(values[name]) <= np.nanmax(values[name]) <= maxima.get(name, 1)
    shared = [
        len(set(left) & set(right) - {-1}) for left, right in itertools.combinations(lists, 2)
    ]
    assert values["hamming"] == pytest.approx(1 - np.mean(shared) / k)
    counts = np.bincount(lists[lists >= 0], minlength=15)
    assert values["gini"] == pytest.approx(
        np.abs(counts[:, None] - counts).sum() / (2 * 14 * counts.sum())
    )
