"""Fitting one model on one task: once, and within the memory limit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from driftcal.errors import DriftcalError
from driftcal.models.base import Model
from driftcal.models.own import build
from driftcal.protocols.tasks.training import Training

Validate = Callable[[Any], float]


@dataclass
class ModelSpec:
    """A model type at one grid point."""

    type: str
    settings: dict[str, Any]
    #: How long an iterative model trained at its best, once it is tuned.
    epochs: int | None = None
    #: False once tuning has shown that it fits the same with and without validation.
    stops_early: bool = True

    def build(self) -> Model:
        return build(self.type, self.settings)

    def fit(self, training: Training, validate: Validate | None = None) -> Model:
        """With `validate` the model may stop early. Without, it trains for the tuned epochs."""
        model = self.build()
        model.fit(replace(training, validate=validate, epochs=None if validate else self.epochs))
        return model

    def memory(self, training: Training) -> float:
        items = int(np.count_nonzero(training.item_degree))
        return self.build().memory(training.matrix.shape[0], items)

    def require_memory(self, training: Training, limit_gb: float) -> float:
        needed = self.memory(training)
        if needed > limit_gb * 2**30:
            raise DriftcalError(
                f"{self.type} needs about {needed / 2**30:.3g} GB for "
                f"{training.matrix.shape[0]:,} users and "
                f"{np.count_nonzero(training.item_degree):,} items, over the limit of "
                f"{limit_gb:g} GB. Raise limits.memory_gb, or {self.build().remedy}"
            )
        return needed

    def is_like(self, other: "ModelSpec", validates: bool, other_validates: bool) -> bool:
        """Whether both give the same model from the same rows."""
        if self.settings != other.settings:
            return False
        if not (self.stops_early and other.stops_early):
            return True
        return validates == other_validates and (validates or self.epochs == other.epochs)


@dataclass
class Fit:
    spec: ModelSpec
    is_validated: bool
    model: Model


class Fitter:
    """Fits on one set of training rows, and keeps the models that will be asked for again."""

    def __init__(self, training: Training, limit_gb: float) -> None:
        self.training, self.limit_gb = training, limit_gb
        self.kept: dict[str, Fit] = {}

    def fit(self, spec: ModelSpec, validate: Validate | None = None) -> Fit:
        for kept in list(self.kept.values()):
            if spec.is_like(kept.spec, bool(validate), kept.is_validated):
                return kept
        return Fit(spec, bool(validate), spec.fit(self.training, validate))

    def keep(self, role: str, fit: Fit) -> None:
        """It replaces the last model in that role. A model that fills the memory is not kept."""
        if 2 * fit.spec.memory(self.training) <= self.limit_gb * 2**30:
            self.kept[role] = fit
