"""The SASRec model: its settings, and the loop over epochs."""

import logging
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from driftcal.components import Need, Usage
from driftcal.compute.dots import Dots
from driftcal.config.base import Count, Integer, Keyword, Number, Settings
from driftcal.errors import DivergedError, TooLittleDataError
from driftcal.models.base import Model
from driftcal.models.sasrec.sequences import Sequences
from driftcal.models.early_stopping import Stopping, stopping_sentence
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

log = logging.getLogger(__name__)

_TORCH_BYTES, _OPERATIONS_PER_SECOND = 300 * 2**20, 1e10


class SASRec(Model):
    meaning = "a neural network that predicts the next item from the order of the user's last ones"
    title = "SASRec"
    cites = ("kang2018",)
    paper_text = "The loss of {name} was a softmax over all training items."
    technical_settings = ("device",)

    class Options(Settings):
        embedding_size: Count = 64
        layers: Count = 2
        heads: Count = 2
        max_length: Annotated[Count, Field(le=2000)] = 50
        dropout: Annotated[Number, Field(ge=0, le=0.95)] = 0.3
        learning_rate: Annotated[Number, Field(gt=0)] = 0.002
        batch_size: Count = 2048
        max_epochs: Count = 200
        patience: Annotated[Integer, Field(ge=0)] = 10
        device: Annotated[Literal["cpu", "cuda"], Keyword] = "cpu"

        @model_validator(mode="after")
        def _heads_share_evenly(self) -> Self:
            if self.embedding_size % self.heads:
                raise ValueError(
                    f"embedding_size ({self.embedding_size}) must be a multiple of heads "
                    f"({self.heads})"
                )
            return self

    needs = (Need.TIMES,)
    libraries = ("torch",)
    gives_probabilities = True
    small_blocks = True
    zero_is_neutral = True

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return [stopping_sentence(usage)]

    def memory(self, users: int, items: int) -> float:
        options, size = self.options, self.options.embedding_size
        per_step = options.layers * (40 * size + 5 * options.heads * options.max_length)
        steps = max(options.batch_size, options.max_length)
        return float(
            _TORCH_BYTES + 4 * ((2 * users + 8 * items) * size + 256 * items + steps * per_step)
        )

    def seconds(self, shape: Shape) -> float:
        options, size = self.options, self.options.embedding_size
        per_step = 6 * size * (shape.items + options.layers * (12 * size + 2 * options.max_length))
        epoch = shape.rows * per_step / _OPERATIONS_PER_SECOND + super().seconds(shape)
        return float(options.max_epochs * epoch / (20 if options.device == "cuda" else 1))

    def fit(self, training: Training) -> None:
        from driftcal.models.sasrec.engine import Engine

        sequences = Sequences(training)
        if sequences.sizes.max() < 2:
            raise TooLittleDataError("no user has two items, so there is no order to learn")
        self.known, self.items = sequences.known, training.matrix.shape[1]
        engine = Engine(sequences, self.options, training.seed)
        if training.validate is None:
            self.epochs = training.epochs or self.options.max_epochs
            for epoch in range(self.epochs):
                engine.train()
                log.debug("epoch %d of %d", epoch + 1, self.epochs)
            self._adopt(*engine.vectors())
            return
        stopping = Stopping(self.options.max_epochs, self.options.patience)
        while not stopping.done:
            engine.train()
            self._adopt(*(vectors := engine.vectors()))
            score = training.validate(self)
            if stopping.improves(score):
                best = vectors
            log.debug("epoch %d: %.4f", stopping.epoch, score)
        self._adopt(*best)
        self.epochs = stopping.best_epoch

    def _adopt(self, states: np.ndarray, items: np.ndarray) -> None:
        # While the sums of squares are finite, so is every dot product.
        if not np.isfinite([np.vdot(states, states), np.vdot(items, items)]).all():
            raise DivergedError("the network overflowed: lower learning_rate")
        self.states, self.dots = states, Dots(items)

    def score(self, users: np.ndarray) -> np.ndarray:
        chances = self.dots(self.states[users])
        chances -= chances.max(axis=1, keepdims=True)
        np.exp(chances, out=chances)
        chances /= chances.sum(axis=1, keepdims=True)
        if len(self.known) == self.items:
            return chances
        scores = np.zeros((len(users), self.items), np.float32)
        scores[:, self.known] = chances
        return scores
