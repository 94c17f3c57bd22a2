"""A user's model, which need be no more than `fit` and `score`, behind the full interface."""

import os
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from driftcal.compute.threads import allow
from driftcal.errors import DivergedError, DriftcalError
from driftcal.models.base import Model
from driftcal.models.registry import MODELS
from driftcal.protocols.tasks.training import Training


def build(kind: str, settings: dict[str, Any]) -> Model:
    built = MODELS.build(kind, settings)
    return built if kind in MODELS.built_in else OwnModel(built)


def allow_threads(kind: str, threads: int) -> None:
    """Jobs start with BLAS on one thread. A model of the user's gets all that it asked for."""
    allow(threads)
    if kind not in MODELS.built_in and threads > 1:
        from threadpoolctl import threadpool_limits

        os.environ.update(
            {f"{one}_NUM_THREADS": str(threads) for one in ("OMP", "OPENBLAS", "MKL")}
        )
        threadpool_limits(threads)


class OwnModel(Model):
    zero_is_neutral = False
    quick = False

    def __init__(self, own: Any, items: int = 0) -> None:
        self.own, self.items = own, items
        self.stochastic = getattr(own, "stochastic", True)
        self.gives_probabilities = getattr(own, "gives_probabilities", False)

    def memory(self, users: int, items: int) -> float:
        estimate = getattr(self.own, "memory", None)
        return float(estimate(users, items)) if callable(estimate) else 0

    def fit(self, training: Training) -> None:
        self.items, validate = training.matrix.shape[1], training.validate
        # It may change the matrix in place, and masking still needs it.
        copy = replace(training, matrix=training.matrix.copy(), repeated=training.counts.copy())
        copy.validate = validate and (lambda own: validate(OwnModel(own, self.items)))
        self.own.fit(copy)
        epochs = getattr(self.own, "epochs", None)
        self.epochs = int(epochs) if isinstance(epochs, Integral) else None

    def score(self, users: np.ndarray) -> np.ndarray:
        name, given = type(self.own).__name__, self.own.score(users.copy())
        given = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
        if given.shape != (len(users), self.items):
            raise DriftcalError(
                f"{name}.score returned the shape {given.shape} for {len(users)} users and "
                f"{self.items} items; it must be users by items"
            )
        scores = np.array(given, np.float32 if given.dtype == np.float32 else np.float64, order="C")
        if (scores == np.inf).any():
            raise DivergedError(
                f"{name}.score returned an infinite score. Scores must be finite, or minus "
                "infinity for an item that must not be offered"
            )
        return scores
