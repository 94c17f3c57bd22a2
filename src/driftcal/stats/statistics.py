"""Intervals and paired tests. NaN marks a user who is left out."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from driftcal.seeds import derive

ALPHA = 0.05
RESAMPLES = 1000
_BLOCK_CELLS, _KEPT_CELLS = 1 << 21, 1 << 24
# Differences below this are rounding.
NOISE = 1e-12


class Estimate(NamedTuple):
    mean: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    users: int = 0


def over_users(series: Sequence[np.ndarray]) -> list[Estimate]:
    """Each series' mean, with a percentile bootstrap interval.

    The resamples depend on nothing but the number of users, so series of one size share them, and
    all their means are one matrix product.
    """
    by_size = defaultdict(list)
    for place, values in enumerate(series):
        by_size[np.count_nonzero(~np.isnan(values))].append(place)
    estimates = [Estimate()] * len(series)
    for size, places in by_size.items():
        if size == 0:
            continue
        values = np.array([series[place][~np.isnan(series[place])] for place in places])
        means = values.mean(axis=1)
        deviations = _resampled_means(values - means[:, None])
        bounds = means + np.quantile(deviations, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
        bounds = bounds.clip(values.min(axis=1), values.max(axis=1))
        # Where most users have 0, so should a bound. Adding the mean back leaves it a little off.
        rounding = NOISE * np.abs(values).max(axis=1)
        means, bounds = (np.where(np.abs(found) < rounding, 0, found) for found in (means, bounds))
        for place, mean, interval in zip(places, means.tolist(), bounds.T.tolist(), strict=True):
            low, high = (
                (min(interval[0], mean), max(interval[1], mean)) if size > 1 else (None, None)
            )
            estimates[place] = Estimate(mean, low, high, int(size))
    return estimates


def _resampled_means(values: np.ndarray) -> np.ndarray:
    size = values.shape[1]
    blocks = _few_copies(size) if size * RESAMPLES <= _KEPT_CELLS else _copies(size)
    return np.concatenate([copies.astype(np.float64) @ values.T / size for copies in blocks])


def _copies(size: int) -> Iterator[np.ndarray]:
    """Blocks of resamples by users: how often each user is drawn."""
    random = np.random.default_rng(derive("bootstrap", size))
    step = max(1, _BLOCK_CELLS // size)
    for start in range(0, RESAMPLES, step):
        count = min(step, RESAMPLES - start)
        drawn = random.integers(0, size, (count, size)) + size * np.arange(count)[:, None]
        yield (
            np.bincount(drawn.ravel(), minlength=count * size).reshape(count, size).astype(np.uint8)
        )


@functools.lru_cache(16)
def _few_copies(size: int) -> list[np.ndarray]:
    """Thirds are alike in size, and one fold's validation users are the next one's test users."""
    return list(_copies(size))


def over_seeds(values: np.ndarray, users: int) -> Estimate:
    """The mean with Student's interval, which is empty where seeds change nothing."""
    if np.isnan(values).any():
        return Estimate(users=users)
    if len(values) == 1:
        return Estimate(float(values[0]), users=users)
    mean = float(values.mean())
    if np.ptp(values) == 0:
        return Estimate(float(values[0]), users=users)
    error = values.std(ddof=1) / np.sqrt(len(values))
    half = float(stdtrit(len(values) - 1, 1 - ALPHA / 2) * error)
    return Estimate(mean, mean - half, mean + half, users)


class Paired(NamedTuple):
    """Of the users' differences between two settings."""

    mean: np.ndarray
    deviation: np.ndarray
    users: np.ndarray

    @property
    def p(self) -> np.ndarray:
        """Of the two-sided t-test."""
        with np.errstate(divide="ignore", invalid="ignore"):
            p = 2 * stdtr(self.users - 1, -np.abs(self.mean) / self.deviation * np.sqrt(self.users))
        return np.where((self.users < 2) | (np.abs(self.mean) < NOISE), 1.0, p)

    @property
    def margin(self) -> np.ndarray:
        """Half of Student's interval."""
        return stdtrit(self.users - 1, 1 - ALPHA / 2) * self.deviation / np.sqrt(self.users)

    @property
    def effect_size(self) -> np.ndarray:
        """Cohen's d for pairs. It is NaN where all users differ by the same amount, but for 0."""
        deviation = np.where(self.deviation > np.sqrt(NOISE), self.deviation, np.nan)
        return np.where(np.abs(self.mean) < NOISE, 0, self.mean / deviation)


def paired(left: np.ndarray, right: np.ndarray) -> Paired:
    """Each row of `left` less each of `right`, on their common users."""
    has_left, has_right = (~np.isnan(left)).astype(float), (~np.isnan(right)).astype(float)
    left, right = np.nan_to_num(left), np.nan_to_num(right)
    count = has_left @ has_right.T
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = (left @ has_right.T - has_left @ right.T) / count
        squares = left**2 @ has_right.T + has_left @ (right**2).T - 2 * left @ right.T
        return Paired(mean, np.sqrt((squares - count * mean**2).clip(0) / (count - 1)), count)


def paired_p(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return paired(left, right).p


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def differ_from(reference: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Which of `others` differ significantly from `reference`, with Holm's correction over them."""
    if len(others) == 0:
        return np.zeros(0, bool)
    return holm(paired_p(reference[None], np.array(others))[0]) < ALPHA


def differ_pairwise(rows: np.ndarray) -> np.ndarray:
    """Which pairs of rows differ significantly, with Holm's correction over all pairs."""
    pairs = np.triu_indices(len(rows), 1)
    differ = np.zeros((len(rows), len(rows)), bool)
    differ[pairs] = holm(paired_p(rows, rows)[pairs]) < ALPHA
    return differ | differ.T


def mean(values: np.ndarray) -> float:
    """Over the users who are not left out. NaN if there are none."""
    kept = values[~np.isnan(values)]
    return float(kept.mean()) if len(kept) else np.nan


def pooled(periods: Sequence[np.ndarray]) -> np.ndarray:
    """One value for each user, from theirs in several periods, to be tested as any other series.

    Its mean is that of the periods' means, and its standard error is the one that treats a user's
    periods as a cluster: each value is that mean, plus the user's pull on it times the users.
    """
    measured = [values for values in periods if not np.isnan(values).all()]
    if len(measured) < 2:
        return (measured or periods)[0]
    values = np.array(measured)
    is_in, means = ~np.isnan(values), np.nanmean(values, axis=1, keepdims=True)
    pulls = np.nansum((values - means) / is_in.sum(axis=1, keepdims=True), axis=0) / len(values)
    return np.where(is_in.any(axis=0), means.mean() + is_in.any(axis=0).sum() * pulls, np.nan)
