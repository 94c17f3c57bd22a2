"""Building a model from its name, whether it is built in or the user's own."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from driftcal.compute.arrays import Arrays
from driftcal.errors import DivergedError
from driftcal.models.base import Model
from driftcal.models.events import own_settings
from driftcal.models.registry import MODELS
from driftcal.models.scoring import as_array
from driftcal.protocols.tasks.training import Training


def build(kind: str, settings: dict[str, Any]) -> Model:
    """Return the unfitted model. `kind` is a built-in name, or an import path."""
    model = MODELS.build(kind, own_settings(kind, settings))
    return model if isinstance(model, Model) else PlainClassAdapter(model)


def with_copied_matrices(training: Training) -> Training:
    """Return the same rows in matrices that a user's class may change."""
    return replace(training, matrix=training.matrix.copy(), repeated=training.counts.copy())


class PlainClassAdapter(Model):
    """Gives `Model`'s defaults to a class that has `fit` and `score` but does not inherit them.

    Such a class has promised nothing else. So it gets copies of the matrices, which it may change,
    and its scores are copied before they are masked.
    """

    def __init__(self, plain: Any) -> None:
        self.plain = plain
        self.stochastic = getattr(plain, "stochastic", self.stochastic)
        self.gives_probabilities = getattr(plain, "gives_probabilities", self.gives_probabilities)

    @property
    def unwrapped(self) -> Any:
        return self.plain

    def memory(self, users: int, items: int) -> float:
        estimate = getattr(self.plain, "memory", None)
        return float(estimate(users, items)) if callable(estimate) else 0

    def fit(self, training: Training) -> None:
        copy = with_copied_matrices(training)
        validate = training.validate
        if validate is not None:
            copy.validate = lambda plain: validate(PlainClassAdapter(plain))
        self.plain.fit(copy)
        epochs = getattr(self.plain, "epochs", None)
        self.epochs = int(epochs) if isinstance(epochs, Integral) else None

    def to_arrays(self) -> Arrays | None:
        return self.plain.to_arrays() if hasattr(self.plain, "to_arrays") else None

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        if not hasattr(self.plain, "from_arrays"):
            super().from_arrays(arrays, training)  # It raises the error.
        self.plain.from_arrays(arrays, with_copied_matrices(training))

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = as_array(self.plain.score(users.copy())).copy()
        if (scores == np.inf).any():
            raise DivergedError(
                f"{type(self.plain).__name__}.score returned an infinite score. Scores must be "
                "finite, or minus infinity for an item that must not be offered"
            )
        return scores
