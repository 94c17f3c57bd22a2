"""The BPR model, which picks an engine for a single fit or for a stack of grid points."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from driftcal.components import Usage
from driftcal.compute.arrays import Arrays
from driftcal.compute.dots import Dots
from driftcal.errors import DivergedError
from driftcal.models.base import FinishedPoint
from driftcal.models.bpr import numba_stack
from driftcal.models.bpr.common import BPROptions, initial_weights
from driftcal.models.bpr.numba_engine import NumbaEngine
from driftcal.models.bpr.sampling import Sampler
from driftcal.models.early_stopping import EarlyStopping, IterativeModel, early_stopping_sentence
from driftcal.models.halving import SuccessiveHalving
from driftcal.models.validation import Validation
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

#: On a slow core, for the estimate of time.
_TRIPLES_PER_SECOND = 1e6


class BPR(IterativeModel[np.ndarray]):
    meaning = "a model that learns a short list of numbers for each user and item"
    title = "BPR"
    cites = ("rendle2009",)

    Options = BPROptions
    options: BPROptions

    listed_if_set = ("halve_every",)
    technical_settings = ("device", "engine")
    prefers_small_blocks = True
    tunes_in_threads = True
    zero_is_neutral = True

    def __init__(self, /, **settings: Any) -> None:
        super().__init__(**settings)
        self.libraries = ("torch",) if self.options.uses_torch else ()
        self.uses_halving = self.options.halve_every is not None

    def fit(self, training: Training) -> None:
        engine, sampler = self._engine_and_sampler(training)
        self.run_epochs(training, lambda epoch: engine.train(sampler.draw(epoch)), engine.weights)

    def _engine_and_sampler(self, training: Training) -> tuple[Any, Any]:
        weights = initial_weights(training, self.options.embedding_size)
        if not self.options.uses_torch:
            return NumbaEngine(weights, self.options), Sampler(training)

        from driftcal.models.bpr.torch_engine import TorchEngine
        from driftcal.models.bpr.torch_sampling import TorchSampler
        from driftcal.models.devices import require_device

        require_device(self.options.device)
        return TorchEngine(weights, self.options), TorchSampler(training, self.options.device)

    def set_weights(self, weights: np.ndarray, training: Training) -> None:
        # While the sum of squares is finite, so is every dot product.
        if not np.isfinite(np.vdot(weights, weights)):
            raise DivergedError("the embeddings overflowed: lower learning_rate")
        item_embeddings = weights[training.matrix.shape[0] :]
        item_embeddings[training.item_degree == 0] = 0  # Items with no training rows score 0.
        self.weights = weights
        self.dot_with_items = Dots(item_embeddings)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.dot_with_items(self.weights[users])

    def to_arrays(self) -> Arrays:
        return {"embeddings": self.weights}

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        self.set_weights(arrays["embeddings"], training)

    def stack_key(self) -> Hashable:
        options = self.options
        shared = options.device, options.batch_size, options.halve_every
        if options.uses_torch:
            return *shared, "torch"
        # A Numba stack shares each epoch's plan, which is another one under weight decay.
        return *shared, "numba", options.weight_decay > 0

    @classmethod
    def search_stack(
        cls, models: Sequence[Self], validation: Validation, threads: int
    ) -> Iterator[FinishedPoint]:
        grid = [model.options for model in models]
        stoppings = [EarlyStopping(options.max_epochs, options.patience) for options in grid]
        halving = SuccessiveHalving(stoppings, grid[0].halve_every)
        if not grid[0].uses_torch:
            return numba_stack.search(models, halving, validation, threads)

        from driftcal.models.bpr import torch_stack

        return torch_stack.search(grid, halving, validation)

    def memory(self, users: int, items: int) -> float:
        options = self.options
        if options.uses_torch:
            embeddings = 9 * (users + items) + 16 * options.batch_size
        else:
            embeddings = 7 * (users + items)
        return 4.0 * embeddings * options.embedding_size

    def seconds(self, shape: Shape) -> float:
        validation_seconds = super().seconds(shape) / 10
        return self.options.max_epochs * (shape.rows / _TRIPLES_PER_SECOND + validation_seconds)

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return [early_stopping_sentence(usage)]
