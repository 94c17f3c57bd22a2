"""The BPR model: the loop over epochs, around either engine."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from driftcal.components import Usage
from driftcal.compute.dots import Dots
from driftcal.errors import DivergedError
from driftcal.models.base import Model
from driftcal.models.bpr import numba_stack as lockstep
from driftcal.models.bpr.common import BPROptions, initial_weights
from driftcal.models.bpr.numba_engine import NumbaEngine
from driftcal.models.bpr.sampling import Sampler
from driftcal.models.halving import Finish, Race
from driftcal.models.early_stopping import Stopping, stopping_sentence
from driftcal.models.validation import Validation
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

log = logging.getLogger(__name__)

_ROWS_PER_SECOND = 1e6


class BPR(Model):
    meaning = "a model that learns a short list of numbers for each user and item"
    title = "BPR"
    cites = ("rendle2009",)
    Options = BPROptions
    small_blocks = True
    threaded = True
    listed_if_set = ("halve_every",)
    technical_settings = ("device", "engine")
    weights: np.ndarray
    zero_is_neutral = True

    def __init__(self, /, **settings: Any) -> None:
        super().__init__(**settings)
        self.libraries = ("torch",) if self.options.uses_torch else ()
        self.competes = bool(self.options.halve_every)

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return [stopping_sentence(usage)]

    def memory(self, users: int, items: int) -> float:
        options = self.options
        if options.uses_torch:
            cells = 9 * (users + items) + 16 * options.batch_size
            return float(4 * cells * options.embedding_size)
        return float(4 * 7 * (users + items) * options.embedding_size)

    def seconds(self, shape: Shape) -> float:
        validation = super().seconds(shape) / 10
        return float(self.options.max_epochs * (shape.rows / _ROWS_PER_SECOND + validation))

    def fit(self, training: Training) -> None:
        engine, sampler = self._start(training)
        if training.validate is None:
            self.epochs = training.epochs or self.options.max_epochs
            for epoch in range(self.epochs):
                engine.train(sampler.draw(epoch))
                log.debug("epoch %d of %d", epoch + 1, self.epochs)
            self.adopt(engine.weights(), training)
            return
        stopping = Stopping(self.options.max_epochs, self.options.patience)
        while not stopping.done:
            engine.train(sampler.draw(stopping.epoch))
            self.adopt(engine.weights(), training)
            score = training.validate(self)
            if stopping.improves(score):
                best = self.weights
            log.debug("epoch %d: %.4f", stopping.epoch, score)
        self.adopt(best, training)
        self.epochs = stopping.best_epoch

    def _start(self, training: Training) -> tuple[Any, Any]:
        weights = initial_weights(training, self.options.embedding_size)
        if not self.options.uses_torch:
            return NumbaEngine(weights, self.options), Sampler(training)
        from driftcal.models.bpr.torch_validation import DeviceSampler
        from driftcal.models.bpr.torch_engine import TorchEngine
        from driftcal.models.devices import require

        require(self.options.device)
        return TorchEngine(weights, self.options), DeviceSampler(training, self.options.device)

    def adopt(self, weights: np.ndarray, training: Training) -> None:
        # While the sum of squares is finite, so is every dot product.
        if not np.isfinite(np.vdot(weights, weights)):
            raise DivergedError("the embeddings overflowed: lower learning_rate")
        items = weights[training.matrix.shape[0] :]
        items[training.item_degree == 0] = 0
        self.weights, self.dots = weights, Dots(items)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.dots(self.weights[users])

    def stack_key(self) -> tuple[Any, ...]:
        options = self.options
        shared = options.device, options.batch_size, options.halve_every
        return *shared, options.uses_torch or ("numba", options.weight_decay > 0)

    @staticmethod
    def search(models: list[Any], validation: Validation, threads: int) -> Iterator[Finish]:
        grid = [model.options for model in models]
        stoppings = (Stopping(options.max_epochs, options.patience) for options in grid)
        race = Race(dict(enumerate(stoppings)), grid[0].halve_every)
        if not grid[0].uses_torch:
            return lockstep.search(models, race, validation, threads)
        from driftcal.models.bpr import torch_stack as stacked

        return stacked.search(grid, race, validation)
