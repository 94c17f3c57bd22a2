"""Fitting a model at one grid point, within the memory limit and never twice on the same rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from driftcal.errors import DriftcalError
from driftcal.models.base import Model
from driftcal.models.events import training_events
from driftcal.models.loading import build
from driftcal.protocols.tasks.training import Training

#: A function that returns a model's validation score.
Validate = Callable[[Any], float]
GIGABYTE = 2**30


@dataclass
class ModelSpec:
    """All that is needed to fit a model: its type, and its settings at one grid point."""

    type: str
    settings: dict[str, Any]
    #: The best number of epochs of an iterative model, once it is tuned.
    epochs: int | None = None
    #: Whether the model may use validation to stop early. It is False once tuning has shown that
    #: the model never asks for its validation score.
    may_stop_early: bool = True

    @property
    def events(self) -> list[str] | None:
        """The events that it trains on, or None for all."""
        return training_events(self.type, self.settings)

    def build(self) -> Model:
        return build(self.type, self.settings)

    def fit(self, training: Training, validate: Validate | None = None) -> Model:
        """With `validate` the model may stop early. Without, it trains for the tuned epochs."""
        model = self.build()
        epochs = None if validate else self.epochs
        model.fit(replace(training, validate=validate, epochs=epochs))
        return model

    def memory(self, training: Training) -> float:
        """Return the bytes that a fit needs."""
        users = training.matrix.shape[0]
        items = int(np.count_nonzero(training.item_degree))
        return self.build().memory(users, items)

    def require_memory(self, training: Training, limit_gb: float) -> float:
        """Return the bytes that a fit needs, or raise an error if that is over the limit."""
        needed = self.memory(training)
        if needed > limit_gb * GIGABYTE:
            raise DriftcalError(
                f"{self.type} needs about {needed / GIGABYTE:.3g} GB for "
                f"{training.matrix.shape[0]:,} users and "
                f"{np.count_nonzero(training.item_degree):,} items, over the limit of "
                f"{limit_gb:g} GB. Raise limits.memory_gb, or {self.build().memory_advice}"
            )
        return needed

    def gives_same_model(
        self, other: "ModelSpec", early_stopping: bool, other_early_stopping: bool
    ) -> bool:
        """Return whether both give the same model from the same rows.

        The two flags say whether each is fitted with early stopping. With equal settings:

        - A model that never stops early is the same either way.
        - Two fits with early stopping are the same, and one with and one without are not.
        - Two fits without it are the same if they train for as many epochs.
        """
        if self.settings != other.settings:
            return False
        if not (self.may_stop_early and other.may_stop_early):
            return True
        if early_stopping or other_early_stopping:
            return early_stopping and other_early_stopping
        return self.epochs == other.epochs


class FittedModel(NamedTuple):
    spec: ModelSpec
    early_stopping: bool
    model: Model


class Fitter:
    """Fits on one set of training rows, and keeps the models that will be asked for again."""

    def __init__(self, training: Training, limit_gb: float) -> None:
        self.training = training
        self.limit_gb = limit_gb
        self._kept: dict[str, FittedModel] = {}

    def fit(self, spec: ModelSpec, validate: Validate | None = None) -> FittedModel:
        early_stopping = validate is not None
        for kept in list(self._kept.values()):  # A copy, since another thread may keep a model.
            if spec.gives_same_model(kept.spec, early_stopping, kept.early_stopping):
                return kept
        return FittedModel(spec, early_stopping, spec.fit(self.training, validate))

    def keep(self, role: str, fitted: FittedModel) -> None:
        """Keep a model in place of the last one in that role, if another still fits beside it."""
        if 2 * fitted.spec.memory(self.training) <= self.limit_gb * GIGABYTE:
            self._kept[role] = fitted
