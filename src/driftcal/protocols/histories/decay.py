"""All history, with weights that halve every `length` windows."""

import numpy as np

from driftcal.protocols.histories.base import History

#: A weight of 0 would leave the row out, so very old rows get this one.
SMALLEST_WEIGHT = 1e-12


class Decay(History):
    kind = "decay"
    noun = prefix = "half-life"
    lead = "a half-life of"
    key = "half_lives"
    paper_text = "Under a half-life, all rows were kept, with weights that decay window by window."

    def weights(self, window: np.ndarray) -> np.ndarray:
        return np.maximum(0.5 ** ((window - 1) / self.length), SMALLEST_WEIGHT)
