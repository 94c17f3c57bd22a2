"""The training matrices that a history makes of the rows before a cut-off."""

import numpy as np

from driftcal.compute.sparse import from_sorted, with_values
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.training import Training


def weighted_training(sample: Sample, history: History) -> Training:
    """Weigh each pair by the window of its latest row, and leave out those of weight 0."""
    assert sample.window is not None and sample.time is not None
    assert sample.repeat_pair is not None and sample.repeat_window is not None
    weights = row_weights(history, sample.window)
    repeat_weights = row_weights(history, sample.repeat_window)
    counts = weights + np.bincount(sample.repeat_pair, repeat_weights, len(weights))
    kept = slice(None) if weights.all() else np.flatnonzero(weights)  # A slice copies nothing.
    matrix = from_sorted(sample.user[kept], sample.item[kept], sample.shape, weights[kept])
    return Training(matrix, times=sample.time[kept], repeated=with_values(matrix, counts[kept]))


def row_weights(history: History, window: np.ndarray) -> np.ndarray:
    """Return the weight of a row in each of these windows."""
    weights = history.weights(window)
    return np.ones(len(window)) if weights is None else weights.astype(np.float64)
