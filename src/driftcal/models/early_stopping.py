"""Early stopping, for the models that train in epochs."""

from dataclasses import dataclass

import numpy as np

from driftcal.components import Usage


def stopping_sentence(usage: Usage) -> str:
    """For a paper, how the number of epochs of such a model was chosen."""
    sentence = f"{usage.name} used early stopping by validation {usage.validation_score}"
    if usage.refits:
        return f"{sentence}, and its refit for the test ran for the best number of epochs."
    return f"{sentence}, and was tested at its best epoch."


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
