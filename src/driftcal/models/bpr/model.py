"""The BPR model: the loop over epochs, around either engine."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from driftcal.compute.dots import Dots
from driftcal.errors import DivergedError
from driftcal.models.base import Model
from driftcal.models.bpr.common import BPROptions, initial_weights
from driftcal.models.bpr.numba_engine import NumbaEngine
from driftcal.models.bpr.sampling import Sampler
from driftcal.models.stopping import Stopping
from driftcal.tasks.training import Training

log = logging.getLogger(__name__)

_ROWS_PER_SECOND = 1e6


class BPR(Model):
    meaning = "a model that learns a short list of numbers for each user and item"
    title = "BPR"
    cites = ("rendle2009",)
    Options = BPROptions
    stochastic = True
    small_blocks = True
    threaded = True
    quick = False
    weights: np.ndarray

    def __init__(self, options: BPROptions) -> None:
        super().__init__(options)
        self.libraries = ("torch",) if options.uses_torch else ()

    def memory(self, users: int, items: int) -> float:
        return 4 * 7 * (users + items) * self.options.embedding_size

    def seconds(self, users: int, items: int, rows: int) -> float:
        validation = super().seconds(users, items, rows) / 10
        return float(self.options.max_epochs * (rows / _ROWS_PER_SECOND + validation))

    def fit(self, training: Training) -> None:
        engine, sampler = self._start(training)
        self.users = training.matrix.shape[0]
        self.unknown = self.users + np.flatnonzero(training.item_degree == 0)
        if training.validate is None:
            self.epochs = training.epochs or self.options.max_epochs
            for epoch in range(self.epochs):
                engine.train(sampler.draw(epoch))
                log.debug("epoch %d of %d", epoch + 1, self.epochs)
            self._adopt(engine.weights())
            return
        stopping = Stopping(self.options.max_epochs, self.options.patience)
        while not stopping.done:
            engine.train(sampler.draw(stopping.epoch))
            self._adopt(engine.weights())
            score = training.validate(self)
            if stopping.improves(score):
                best = self.weights
            log.debug("epoch %d: %.4f", stopping.epoch, score)
        self._adopt(best)
        self.epochs = stopping.best_epoch

    def _start(self, training: Training) -> tuple[Any, Any]:
        weights = initial_weights(training, self.options.embedding_size)
        if not self.options.uses_torch:
            return NumbaEngine(weights, self.options), Sampler(training)
        from driftcal.models.bpr.device import DeviceSampler
        from driftcal.models.bpr.torch_engine import TorchEngine
        from driftcal.models.devices import require

        require(self.options.device)
        return TorchEngine(weights, self.options), DeviceSampler(training, self.options.device)

    def _adopt(self, weights: np.ndarray) -> None:
        # While the sum of squares is finite, so is every dot product.
        if not np.isfinite(np.vdot(weights, weights)):
            raise DivergedError("the embeddings overflowed: lower learning_rate")
        weights[self.unknown] = 0
        self.weights, self.dots = weights, Dots(weights[self.users :])

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.dots(self.weights[users])

    def stack_key(self) -> tuple[str, int] | None:
        """Grid points with the same key can be trained together by `search`."""
        return (self.options.device, self.options.batch_size) if self.options.uses_torch else None

    @staticmethod
    def search(models: list["BPR"], validation: Any) -> Iterator[tuple[int, float | None, int]]:
        from driftcal.models.bpr.stacked import search

        return search(validation.task.training, validation, [model.options for model in models])
