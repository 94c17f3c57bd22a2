"""Taking a subset without a seed, so that it is the same in every run."""

import numpy as np


def evenly_spaced(values: np.ndarray, limit: int) -> np.ndarray:
    """Return at most `limit` of the values, at equal steps from the first to the last."""
    return values[np.linspace(0, len(values) - 1, min(len(values), limit)).astype(int)]
