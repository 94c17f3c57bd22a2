"""Confidence intervals: Student's over seeds, and a bootstrap over users."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from driftcal.compute.array_cache import fingerprint
from driftcal.seeds import derive
from driftcal.stats.series import ALPHA, EPSILON, without_nan

#: The number of the bootstrap's resamples.
RESAMPLES = 1000
#: Resamples are drawn in blocks, which hold about so many draws of a user.
_CELLS_PER_BLOCK = 1 << 21
#: Each block reads every series once, so it has at least so many resamples.
_FEWEST_PER_BLOCK = 50
#: The resamples of up to so many users are kept for other series. Those of more take too much room.
_MANY_USERS = 17_000
#: The estimates of series with more users than that, by a hash of their values. Most such series
#: recur, since one fold's validation period is an older fold's test period.
_finished: dict[str, "Estimate"] = {}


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


def estimates_over_users(series: Iterable[np.ndarray]) -> list[Estimate]:
    """Return the mean of each series, with a percentile bootstrap interval.

    The resamples depend on nothing but the number of users. So series with equally many users share
    them, and are bootstrapped together in one matrix product.
    """
    estimates: list[Estimate] = []
    hashes: dict[int, str] = {}
    pending_by_users: dict[int, dict[int, _Centred]] = defaultdict(dict)
    for index, values in enumerate(map(without_nan, series)):
        estimates.append(Estimate())
        if len(values) > _MANY_USERS:
            hashes[index] = fingerprint(values)
        if index in hashes and hashes[index] in _finished:
            estimates[index] = _finished[hashes[index]]
        elif len(values) > 0:
            pending_by_users[len(values)][index] = _Centred.of(values)
    for pending in pending_by_users.values():
        for index, estimate in zip(pending, _bootstrap(list(pending.values())), strict=True):
            estimates[index] = estimate
    _finished.update({key: estimates[index] for index, key in hashes.items()})
    return estimates


class _Centred(NamedTuple):
    """A series as its mean, its range, and each user's deviation from the mean."""

    mean: float
    lowest: float
    highest: float
    deviations: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "_Centred":
        # With many users, single precision halves the time and moves a bound by about 1e-8.
        precision = np.float64 if len(values) <= _MANY_USERS else np.float32
        mean = values.mean()
        return cls(mean, values.min(), values.max(), (values - mean).astype(precision))


def _bootstrap(series: list[_Centred]) -> list[Estimate]:
    """Return the estimate for each of several series that have equally many users."""
    means, lowest, highest, deviations = map(np.array, zip(*series, strict=True))
    users = deviations.shape[1]
    resampled = _resampled_means(deviations).astype(np.float64)
    bounds = means + np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    bounds = bounds.clip(lowest, highest)
    # Where most users have 0, so should a bound. Adding the mean back leaves it a little off.
    rounding = EPSILON * np.maximum(np.abs(lowest), np.abs(highest))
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
    blocks = _cached_resamples(users) if users <= _MANY_USERS else _resamples(users)
    return np.concatenate([counts.astype(rows.dtype) @ rows.T / users for counts in blocks])


def _resamples(users: int) -> Iterator[np.ndarray]:
    """Yield how often each user is drawn, in blocks that are matrices of resamples by users."""
    random = np.random.default_rng(derive("bootstrap", users))
    block_size = max(_FEWEST_PER_BLOCK, _CELLS_PER_BLOCK // users)
    for start in range(0, RESAMPLES, block_size):
        resamples = min(block_size, RESAMPLES - start)
        drawn = random.integers(0, users, (resamples, users), np.uint32)
        yield np.array([np.bincount(row, minlength=users) for row in drawn], np.uint8)


# Sizes recur: segments are thirds, and one fold's validation users are an older one's test users.
@functools.lru_cache(16)
def _cached_resamples(users: int) -> list[np.ndarray]:
    return list(_resamples(users))
