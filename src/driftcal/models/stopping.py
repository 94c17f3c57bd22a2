"""Early stopping, for the models that train in epochs."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Stopping:
    """It goes by scores rounded to four decimals, where a tie is a new best."""

    max_epochs: int
    patience: int
    best: float = -np.inf
    best_epoch: int = 0
    epoch: int = 0

    def improves(self, score: float) -> bool:
        self.epoch += 1
        if round(score, 4) >= self.best:
            self.best, self.best_epoch = round(score, 4), self.epoch
        return self.best_epoch == self.epoch

    @property
    def done(self) -> bool:
        return self.epoch - self.best_epoch > self.patience or self.epoch >= self.max_epochs
