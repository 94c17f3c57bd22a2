"""Seeded random scores: the floor that any model should beat."""

import numpy as np

from driftcal.models.base import Model
from driftcal.protocols.tasks.training import Training


class Random(Model):
    meaning = "items at random"
    title = "Random"
    zero_is_neutral = True
    is_quick = True

    def fit(self, training: Training) -> None:
        self.seed = training.seed
        self.has_rows = training.item_degree > 0

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = np.empty((len(users), len(self.has_rows)), np.float32)
        for row, user in zip(scores, users, strict=True):
            # With a stream for each user, their scores are the same in any block.
            generator = np.random.default_rng([self.seed, user])
            generator.random(dtype=np.float32, out=row)
        return scores * self.has_rows
