"""Paired t-tests between series, and Holm's correction for a family of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from driftcal.stats.series import ALPHA, EPSILON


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
        return np.where((self.users < 2) | (np.abs(self.mean) < EPSILON), 1.0, p)

    @property
    def margin(self) -> np.ndarray:
        """Half the width of Student's interval for the mean."""
        return stdtrit(self.users - 1, 1 - ALPHA / 2) * self.deviation / np.sqrt(self.users)

    @property
    def effect_size(self) -> np.ndarray:
        """Cohen's d for pairs. It is NaN where all users differ by one amount other than 0."""
        deviation = np.where(self.deviation > np.sqrt(EPSILON), self.deviation, np.nan)
        return np.where(np.abs(self.mean) < EPSILON, 0, self.mean / deviation)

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
