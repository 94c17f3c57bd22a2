"""Seeded noise: the floor that any model should beat."""

import numpy as np

from driftcal.models.base import Model
from driftcal.protocols.tasks.training import Training


class Noise(Model):
    meaning = "items at random"
    title = "Random"
    zero_is_neutral = True
    quick = True

    def fit(self, training: Training) -> None:
        self.seed = training.seed
        self.known = training.item_degree > 0

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = np.empty((len(users), len(self.known)), np.float32)
        for row, user in zip(scores, users, strict=True):
            # A stream per user keeps a row the same in any block.
            np.random.default_rng([self.seed, user]).random(dtype=np.float32, out=row)
        return scores * self.known
