"""What every BPR engine shares: settings, start values, Adam's constants and the stopping rule."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.config.base import Count, Integer, Keyword, Number, Settings
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class BPROptions(Settings):
    learning_rate: Annotated[Number, Field(gt=0)] = 0.001
    embedding_size: Count = 64
    batch_size: Count = 2048
    max_epochs: Count = 300
    patience: Annotated[Integer, Field(ge=0)] = 10
    weight_decay: Annotated[Number, Field(ge=0)] = 0
    device: Annotated[Literal["cpu", "cuda"], Keyword] = "cpu"
    engine: Annotated[Literal["numba", "torch"] | None, Keyword] = None
    #: In tuning, drop the worse half of the grid points after every so many epochs.
    halve_every: Count | None = None

    @model_validator(mode="after")
    def _engine_fits_device(self) -> Self:
        if self.device == "cuda" and self.engine == "numba":
            raise ValueError("engine: numba runs on the CPU only; leave it out with device: cuda")
        return self

    @property
    def uses_torch(self) -> bool:
        return self.engine == "torch" or self.device == "cuda"


def initial_weights(training: Training, size: int) -> np.ndarray:
    """One table for both kinds of embedding: the users' rows, then the items'."""
    random = np.random.default_rng(derive(training.seed, "weights"))
    tables = [
        random.standard_normal((rows, size), np.float32) * np.float32(np.sqrt(2 / (rows + size)))
        for rows in training.matrix.shape
    ]
    return np.concatenate(tables)


def positives(training: Training) -> tuple[np.ndarray, np.ndarray | None]:
    """Which stored values can be drawn, and with what probability if their weights differ.

    A user who has every item has no negative, and is skipped.
    """
    matrix = training.matrix
    usable = (row_sizes(matrix) < matrix.shape[1])[entry_rows(matrix)]
    if not usable.any() or (matrix.data == 1).all():
        return usable, None
    weights = matrix.data * usable
    return usable, weights / weights.sum()
