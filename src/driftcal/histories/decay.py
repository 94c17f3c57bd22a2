"""All history, with weights that halve every `length` windows."""

import numpy as np

from driftcal.histories.base import History

SMALLEST_WEIGHT = 1e-12


class Decay(History):
    kind = "decay"
    noun = prefix = "half-life"
    lead = "a half-life of"
    key = "half_lives"

    def weights(self, window: np.ndarray) -> np.ndarray:
        return np.maximum(0.5 ** ((window - 1) / self.length), SMALLEST_WEIGHT)
