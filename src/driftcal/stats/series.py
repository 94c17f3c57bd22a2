"""Means of series. A series has one value for each user, and NaN for a user who is left out."""

from collections.abc import Sequence

import numpy as np

#: The significance level of every test. Intervals have a confidence of 1 - ALPHA.
ALPHA = 0.05
#: A difference below this is a rounding error.
EPSILON = 1e-12


def mean(values: np.ndarray) -> float:
    """Return the mean over the users who are not left out, or NaN if there are none."""
    kept = without_nan(values)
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
    values = np.where(has_value, values, 0)  # Sums over these are far quicker than `np.nansum`.
    period_sizes = np.count_nonzero(has_value, axis=1, keepdims=True)
    period_means = values.sum(axis=1, keepdims=True) / period_sizes
    influence = (has_value * (values - period_means) / period_sizes).sum(axis=0) / len(values)
    is_in_any_period = has_value.any(axis=0)
    pooled = period_means.mean() + is_in_any_period.sum() * influence
    return np.where(is_in_any_period, pooled, np.nan)


def without_nan(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]
