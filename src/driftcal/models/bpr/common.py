"""What all BPR engines share: the settings, Adam's constants, start values and the positives."""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.config.base import Count, Integer, Keyword, Number, Settings
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive

#: Adam's usual constants, which are also torch's defaults.
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class BPROptions(Settings):
    learning_rate: Annotated[Number, Field(gt=0)] = 0.001
    embedding_size: Count = 64
    batch_size: Count = 2048
    max_epochs: Count = 300
    patience: Annotated[Integer, Field(ge=0)] = 10
    weight_decay: Annotated[Number, Field(ge=0)] = 0
    device: Annotated[Literal["cpu", "cuda"], Keyword] = "cpu"
    #: By default it is Numba on the CPU, and torch on a GPU.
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
    """Return the table of embeddings, with Xavier's normal start for the users and the items."""
    random = np.random.default_rng(derive(training.seed, "weights"))
    tables = []
    for rows in training.matrix.shape:
        deviation = np.float32(np.sqrt(2 / (rows + size)))
        tables.append(random.standard_normal((rows, size), np.float32) * deviation)
    return np.concatenate(tables)


class Positives(NamedTuple):
    """How the stored entries of the training matrix are drawn as positives."""

    #: A user who has every item has no negative, so that user's entries cannot be drawn.
    is_usable: np.ndarray
    #: Under decay, each usable entry's probability. With None, an epoch has each of them once.
    probabilities: np.ndarray | None


def positives(training: Training) -> Positives:
    matrix = training.matrix
    has_negatives = row_sizes(matrix) < matrix.shape[1]
    is_usable = has_negatives[entry_rows(matrix)]
    if not is_usable.any() or (matrix.data == 1).all():
        return Positives(is_usable, None)
    weights = np.where(is_usable, matrix.data, 0)
    return Positives(is_usable, weights[is_usable] / weights.sum())
