"""The decay and the shrinkage that the signals share."""

import numpy as np

#: Two half-lives that several signals use. At the first, no row decays.
EVER, FOUR_PERIODS = np.inf, 4
#: These are added before a logarithm is taken, since a decayed count or an age may be zero.
COUNT_OFFSET, AGE_OFFSET = 0.1, 0.05
#: No weight decays further, so that products of weights stay in the range where float32 is fast.
_MAX_HALVINGS = 30
LEAST_WEIGHT = 0.5**_MAX_HALVINGS


def decay(age: np.ndarray, half_life: float) -> np.ndarray:
    """Return the weight of each age: 1 at age 0, and half as much with every half-life."""
    if half_life == EVER:
        return np.ones(len(age))
    exponent = age / -half_life
    return np.exp2(np.maximum(exponent, -_MAX_HALVINGS, out=exponent), out=exponent)


def shrunk_deviations(
    groups: np.ndarray, values: np.ndarray, overall_mean: np.ndarray, shrinkage: float = 3
) -> np.ndarray:
    """Return how far each group's mean lies above the overall mean.

    Small groups are pulled toward zero, as if each had `shrinkage` more values at the overall mean.
    """
    sums = np.bincount(groups, values - overall_mean)
    return (sums / (np.bincount(groups) + shrinkage)).astype(np.float32)
