"""Early stopping, and the loop over epochs that BPR and SASRec share."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from driftcal.components import Usage
from driftcal.models.base import Model
from driftcal.protocols.tasks.training import Training

log = logging.getLogger(__name__)

#: Scores are compared as RecBole compares them, rounded to so many decimals.
_DECIMALS = 4

Weights = TypeVar("Weights")


@dataclass
class EarlyStopping:
    """RecBole's rule: stop after more than `patience` worse epochs. A tie is a new best."""

    max_epochs: int
    patience: int
    #: The number of epochs that have been recorded.
    epoch: int = 0
    best_epoch: int = 0
    best_score: float = -np.inf

    def record(self, score: float) -> None:
        """Take the validation score of the epoch that has just ended."""
        self.epoch += 1
        rounded = round(score, _DECIMALS)
        if rounded >= self.best_score:
            self.best_score, self.best_epoch = rounded, self.epoch

    @property
    def is_at_best(self) -> bool:
        """Whether the last epoch is the best so far."""
        return self.best_epoch == self.epoch

    @property
    def should_stop(self) -> bool:
        return self.epoch - self.best_epoch > self.patience or self.epoch >= self.max_epochs


class IterativeModel(Model, Generic[Weights]):
    """A model that trains in epochs. Its options must have `max_epochs` and `patience`."""

    def set_weights(self, weights: Weights, training: Training) -> None:
        """Score with these weights from now on. Raise DivergedError if they have overflowed."""
        raise NotImplementedError

    def run_epochs(
        self,
        training: Training,
        train_epoch: Callable[[int], None],
        copy_weights: Callable[[], Weights],
    ) -> None:
        """Train until validation stops improving and keep the best, or refit for the tuned epochs.

        `train_epoch` gets the epoch's number, counted from 0.
        """
        if training.validate is None:
            self.epochs = epochs = training.epochs or self.options.max_epochs
            for epoch in range(epochs):
                train_epoch(epoch)
                log.debug("epoch %d of %d", epoch + 1, epochs)
            self.set_weights(copy_weights(), training)
            return

        stopping = EarlyStopping(self.options.max_epochs, self.options.patience)
        while not stopping.should_stop:
            train_epoch(stopping.epoch)
            weights = copy_weights()
            self.set_weights(weights, training)
            score = training.validate(self)
            stopping.record(score)
            if stopping.is_at_best:
                best_weights = weights
            log.debug("epoch %d: %.4f", stopping.epoch, score)
        self.set_weights(best_weights, training)
        self.epochs = stopping.best_epoch


def early_stopping_sentence(usage: Usage) -> str:
    """Return a paper's sentence on how the number of epochs was chosen."""
    sentence = f"{usage.name} used early stopping by validation {usage.validation_score}"
    if usage.refits:
        return f"{sentence}, and its refit for the test ran for the best number of epochs."
    return f"{sentence}, and was tested at its best epoch."
