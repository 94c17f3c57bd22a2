"""Fitting one model on one task, within the memory limit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from driftcal.errors import DriftcalError
from driftcal.models.base import BuiltIn, Model
from driftcal.models.registry import build
from driftcal.protocols.training import Training


@dataclass
class Recipe:
    """A model type at one grid point."""

    type: str
    settings: dict[str, Any]
    #: How long an iterative model trained at its best, once it is tuned.
    epochs: int | None = None

    def fit(self, training: Training, validate: Callable[[Any], float] | None = None) -> Model:
        """With `validate` the model may stop early. Without, it trains for the tuned epochs."""
        model = build(self.type, self.settings)
        # A user's model may change the matrix in place, and masking still needs it.
        matrix = training.matrix if isinstance(model, BuiltIn) else training.matrix.copy()
        epochs = None if validate else self.epochs
        model.fit(replace(training, matrix=matrix, validate=validate, epochs=epochs))
        return model

    def memory(self, training: Training) -> float:
        estimate = getattr(build(self.type, self.settings), "memory", None)
        if not callable(estimate):
            return 0
        return float(estimate(training.matrix.shape[0], np.count_nonzero(training.item_degree)))

    def require_memory(self, training: Training, limit_gb: float) -> float:
        needed = self.memory(training)
        if needed > limit_gb * 2**30:
            raise DriftcalError(
                f"{self.type} needs about {needed / 2**30:.3g} GB for "
                f"{training.matrix.shape[0]:,} users and "
                f"{np.count_nonzero(training.item_degree):,} items, over the limit of "
                f"{limit_gb:g} GB. Raise limits.memory_gb, or shrink the catalogue with "
                "min_item_interactions under prepare"
            )
        return needed
