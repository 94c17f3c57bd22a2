"""Confidence intervals: Student's over seeds, and a bootstrap over users."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from driftcal.seeds import derive
from driftcal.stats.series import ALPHA, EPSILON, count_users, without_nan

#: The number of the bootstrap's resamples.
RESAMPLES = 1000
# These bound the bootstrap's memory. Both count the cells of a matrix of resamples by users.
_CELLS_PER_BLOCK = 1 << 21
_MOST_CELLS_CACHED = 1 << 24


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
        rows = np.array([without_nan(series[index]) for index in indices])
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
    rounding = EPSILON * np.abs(rows).max(axis=1)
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
