"""Intervals and tests, against SciPy and against values worked out by hand."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from driftcal.seeds import derive
from driftcal.stats.intervals import RESAMPLES, estimate_over_seeds, estimates_over_users
from driftcal.stats.paired import holm, paired_tests
from driftcal.stats.series import pool_periods


def test_paired_tests_equal_scipys_on_the_common_users():
    random = np.random.default_rng(0)
    rows = random.random((4, 60)) + np.arange(4)[:, None] * 0.05
    rows[random.random(rows.shape) < 0.2] = np.nan
    p = paired_tests(rows, rows).p
    for first, second in combinations(range(4), 2):
        expected = stats.ttest_rel(rows[first], rows[second], nan_policy="omit").pvalue
        assert p[first, second] == pytest.approx(expected)
    assert (p.diagonal() == 1).all()


def test_holm_by_hand():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.9])), [0.09, 0.04, 0.09, 0.9])


def test_the_bootstrap_agrees_with_scipys():
    values = np.random.default_rng(1).exponential(size=400)
    estimate, lone, empty = estimates_over_users(
        [np.append(values, np.nan), np.ones(1), np.full(3, np.nan)]
    )
    theirs = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert estimate == pytest.approx((values.mean(), *theirs, 400), abs=0.015)
    assert (lone, empty) == ((1, None, None, 1), (None, None, None, 0))


def test_the_interval_over_seeds_is_students_and_empty_where_seeds_agree():
    values = np.array([0.1, 0.2, 0.4])
    expected = stats.t.interval(0.95, 2, values.mean(), stats.sem(values))
    estimate = estimate_over_seeds(values, users=9)
    assert (estimate.ci_low, estimate.ci_high) == pytest.approx(expected)
    assert estimate_over_seeds(np.full(3, 0.1), users=9) == (0.1, None, None, 9)


def test_pooled_periods_weigh_equally_and_a_users_periods_are_one_cluster():
    random = np.random.default_rng(0)
    values = random.normal(size=60) + random.normal([[0], [1], [5]], 0.3, (3, 60))
    values[random.random((3, 60)) < [[0.1], [0.5], [0.7]]] = np.nan
    series = pool_periods(list(values))
    series = series[~np.isnan(series)]
    assert series.mean() == pytest.approx(np.nanmean(values, axis=1).mean())
    # The sandwich estimate of a regression on one dummy for each period.
    period, user = np.nonzero(~np.isnan(values))
    design, observed = np.eye(3)[period], values[period, user]
    bread = np.linalg.inv(design.T @ design)
    residuals = observed - design @ bread @ design.T @ observed
    clusters = [user == cluster for cluster in np.unique(user)]
    scores = np.array([design[rows].T @ residuals[rows] for rows in clusters])
    variance = (bread @ scores.T @ scores @ bread).mean() * len(scores) / (len(scores) - 1)
    assert series.var(ddof=1) / len(series) == pytest.approx(variance)


def test_the_bootstrap_of_many_users_is_the_plain_one_also_when_it_is_asked_for_again():
    values = np.random.default_rng(0).exponential(size=20_001)
    random = np.random.default_rng(derive("bootstrap", len(values)))
    means = [values[random.integers(0, len(values), len(values))].mean() for _ in range(RESAMPLES)]
    expected = values.mean(), *np.quantile(means, [0.025, 0.975]), len(values)
    [first] = estimates_over_users([values])
    other, again = estimates_over_users([2 * values, np.append(values, np.nan)])
    assert first == again == pytest.approx(expected, abs=1e-6)
    assert other.ci_low == pytest.approx(2 * first.ci_low)
