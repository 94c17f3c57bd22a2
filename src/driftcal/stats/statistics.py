"""Means, confidence intervals and paired tests.

A series is an array with one value for each user. NaN marks a user who is left out.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from driftcal.seeds import derive

#: The significance level of every test. Intervals have a confidence of 1 - ALPHA.
ALPHA = 0.05
#: A difference below this is a rounding error.
NOISE = 1e-12
#: The number of the bootstrap's resamples.
RESAMPLES = 1000
# These bound the bootstrap's memory. Both count the cells of a matrix of resamples by users.
_CELLS_PER_BLOCK = 1 << 21
_MOST_CELLS_CACHED = 1 << 24


# Series.


def mean(values: np.ndarray) -> float:
    """Return the mean over the users who are not left out, or NaN if there are none."""
    kept = _without_nan(values)
    return float(kept.mean()) if len(kept) else np.nan


def count_users(values: np.ndarray) -> int:
    """Return the number of users who are not left out."""
    return int(np.count_nonzero(~np.isnan(values)))


def pool_periods(periods: Sequence[np.ndarray]) -> np.ndarray:
    """Return one series that stands for the same users' series in several periods.

    It can be tested like any other series. Its mean is the mean of the periods' means, so periods
    weigh equally. Its standard error is the cluster-robust one, with a user's periods as a cluster.
    For that, each user's value is the mean, plus their influence on it times the number of users.
    """
    measured = [values for values in periods if not np.isnan(values).all()]
    if not measured:
        return periods[0]
    if len(measured) == 1:
        return measured[0]
    values = np.array(measured)
    has_value = ~np.isnan(values)
    period_means = np.nanmean(values, axis=1, keepdims=True)
    period_sizes = has_value.sum(axis=1, keepdims=True)
    influence = np.nansum((values - period_means) / period_sizes, axis=0) / len(values)
    is_in_any_period = has_value.any(axis=0)
    pooled = period_means.mean() + is_in_any_period.sum() * influence
    return np.where(is_in_any_period, pooled, np.nan)


def _without_nan(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


# Confidence intervals.


class Estimate(NamedTuple):
    """A mean with its confidence interval. What the data do not give is None."""

    mean: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    users: int = 0


def estimate_over_seeds(values: np.ndarray, users: int) -> Estimate:
    """Return the mean of a value for each seed, with Student's interval if the seeds differ."""
    if np.isnan(values).any():
        return Estimate(users=users)
    if len(values) == 1 or np.ptp(values) == 0:
        return Estimate(float(values[0]), users=users)
    average = float(values.mean())
    standard_error = values.std(ddof=1) / np.sqrt(len(values))
    margin = float(stdtrit(len(values) - 1, 1 - ALPHA / 2) * standard_error)
    return Estimate(average, average - margin, average + margin, users)


def estimates_over_users(series: Sequence[np.ndarray]) -> list[Estimate]:
    """Return the mean of each series, with a percentile bootstrap interval.

    The resamples depend on nothing but the number of users. So series with equally many users share
    them, and are bootstrapped together in one matrix product.
    """
    indices_by_users = defaultdict(list)
    for index, values in enumerate(series):
        if users := count_users(values):
            indices_by_users[users].append(index)
    estimates = [Estimate()] * len(series)
    for indices in indices_by_users.values():
        rows = np.array([_without_nan(series[index]) for index in indices])
        for index, estimate in zip(indices, _bootstrap(rows), strict=True):
            estimates[index] = estimate
    return estimates


def _bootstrap(rows: np.ndarray) -> list[Estimate]:
    """Return the estimate for each row of a matrix of series by users."""
    users = rows.shape[1]
    means = rows.mean(axis=1)
    deviations = _resampled_means(rows - means[:, None])
    bounds = means + np.quantile(deviations, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    bounds = bounds.clip(rows.min(axis=1), rows.max(axis=1))
    # Where most users have 0, so should a bound. Adding the mean back leaves it a little off.
    rounding = NOISE * np.abs(rows).max(axis=1)
    means = np.where(np.abs(means) < rounding, 0, means)
    bounds = np.where(np.abs(bounds) < rounding, 0, bounds)
    if users == 1:
        return [Estimate(average, users=1) for average in means.tolist()]
    return [
        Estimate(average, min(low, average), max(high, average), users)
        for average, (low, high) in zip(means.tolist(), bounds.T.tolist(), strict=True)
    ]


def _resampled_means(rows: np.ndarray) -> np.ndarray:
    """Return each row's mean in each resample, as a matrix of resamples by rows."""
    users = rows.shape[1]
    fits_in_cache = users * RESAMPLES <= _MOST_CELLS_CACHED
    blocks = _cached_resamples(users) if fits_in_cache else _resamples(users)
    return np.concatenate([counts.astype(np.float64) @ rows.T / users for counts in blocks])


def _resamples(users: int) -> Iterator[np.ndarray]:
    """Yield how often each user is drawn, in blocks that are matrices of resamples by users."""
    random = np.random.default_rng(derive("bootstrap", users))
    block_size = max(1, _CELLS_PER_BLOCK // users)
    for start in range(0, RESAMPLES, block_size):
        resamples = min(block_size, RESAMPLES - start)
        # With a range of numbers for each resample, one bincount counts the draws of them all.
        offsets = users * np.arange(resamples)[:, None]
        drawn = random.integers(0, users, (resamples, users)) + offsets
        counts = np.bincount(drawn.ravel(), minlength=resamples * users).astype(np.uint8)
        yield counts.reshape(resamples, users)


# Sizes recur: segments are thirds, and one fold's validation users are an older one's test users.
@functools.lru_cache(16)
def _cached_resamples(users: int) -> list[np.ndarray]:
    return list(_resamples(users))


# Paired tests.


class PairedTests(NamedTuple):
    """Paired t-tests. Each array has an entry for each pair of series."""

    #: The mean and the standard deviation of the users' differences.
    mean: np.ndarray
    deviation: np.ndarray
    #: The number of users whom both series have.
    users: np.ndarray

    @property
    def p(self) -> np.ndarray:
        """The two-sided p-value. It is 1 with no difference, or with too few users for a test."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.abs(self.mean) / self.deviation * np.sqrt(self.users)
            p = 2 * stdtr(self.users - 1, -t)
        return np.where((self.users < 2) | (np.abs(self.mean) < NOISE), 1.0, p)

    @property
    def margin(self) -> np.ndarray:
        """Half the width of Student's interval for the mean."""
        return stdtrit(self.users - 1, 1 - ALPHA / 2) * self.deviation / np.sqrt(self.users)

    @property
    def effect_size(self) -> np.ndarray:
        """Cohen's d for pairs. It is NaN where all users differ by one amount other than 0."""
        deviation = np.where(self.deviation > np.sqrt(NOISE), self.deviation, np.nan)
        return np.where(np.abs(self.mean) < NOISE, 0, self.mean / deviation)

    def select(self, left: np.ndarray, right: np.ndarray) -> "PairedTests":
        """Return the tests of the pairs that these row numbers name."""
        return PairedTests(*(array[left, right] for array in self))


def paired_tests(left: np.ndarray, right: np.ndarray) -> PairedTests:
    """Return the test of each row of `left` less each row of `right`, on their common users.

    The sums over users are matrix products, so no pair's differences are ever formed.
    """
    has_left = (~np.isnan(left)).astype(float)
    has_right = (~np.isnan(right)).astype(float)
    left, right = np.nan_to_num(left), np.nan_to_num(right)
    users = has_left @ has_right.T
    with np.errstate(divide="ignore", invalid="ignore"):
        difference = (left @ has_right.T - has_left @ right.T) / users
        sum_of_squares = left**2 @ has_right.T + has_left @ (right**2).T - 2 * left @ right.T
        variance = (sum_of_squares - users * difference**2).clip(0) / (users - 1)
        return PairedTests(difference, np.sqrt(variance), users)


def holm(p: np.ndarray) -> np.ndarray:
    """Return the p-values of a family of tests after Holm's correction."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def differ_from(reference: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Return which of `others` differ significantly from `reference`, after Holm's correction."""
    if len(others) == 0:
        return np.zeros(0, bool)
    [p] = paired_tests(reference[None], np.array(others)).p
    return holm(p) < ALPHA


def differ_pairwise(rows: np.ndarray) -> np.ndarray:
    """Return which pairs of rows differ significantly, after Holm's correction over all pairs."""
    pairs = np.triu_indices(len(rows), 1)
    differ = np.zeros((len(rows), len(rows)), bool)
    differ[pairs] = holm(paired_tests(rows, rows).p[pairs]) < ALPHA
    return differ | differ.T
