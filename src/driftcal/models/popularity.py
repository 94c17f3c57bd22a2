"""The same list for everyone: items by training degree."""

import numpy as np

from driftcal.models.base import Model
from driftcal.tasks.training import Training


class Popularity(Model):
    small_blocks = True

    def fit(self, training: Training) -> None:
        self.item_degree = training.item_degree.astype(np.float32)

    def score(self, users: np.ndarray) -> np.ndarray:
        return np.tile(self.item_degree, (len(users), 1))
