"""Implicit alternating least squares (Hu, Koren and Volinsky 2008), on the implicit library."""

from copy import copy
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_matrix

from driftcal.compute.arrays import Arrays
from driftcal.compute.dots import Dots
from driftcal.compute.threads import LIBRARY_THREADS
from driftcal.config.base import Count, Number, Settings
from driftcal.errors import DivergedError
from driftcal.models.base import Model
from driftcal.models.fitted_scores import WithNewItems
from driftcal.models.scoring import Scoring
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.request import NOT_FITTED, Request
from driftcal.protocols.tasks.training import Training

#: On a slow core, for the estimate of time.
_OPERATIONS_PER_SECOND = 2e9


class IALS(Model):
    meaning = "a model that fits a short list of numbers to each user and item, by least squares"
    title = "iALS"
    cites = ("hu2008",)

    class Options(Settings):
        factors: Count = 64
        regularization: Annotated[Number, Field(gt=0)] = 30
        #: The confidence in a training row is 1 + alpha times its weight.
        alpha: Annotated[Number, Field(ge=0)] = 3
        iterations: Count = 15

    options: Options

    libraries = ("implicit",)
    prefers_small_blocks = True
    tunes_in_threads = True
    zero_is_neutral = True

    def memory(self, users: int, items: int) -> float:
        return 4 * 4 * (users + items) * self.options.factors

    def seconds(self, shape: Shape) -> float:
        factors = self.options.factors
        operations = 16 * shape.rows * factors + 8 * (shape.users + shape.items) * factors**2
        iteration_seconds = operations / _OPERATIONS_PER_SECOND
        return self.options.iterations * iteration_seconds + super().seconds(shape)

    def fit(self, training: Training) -> None:
        from implicit.cpu.als import AlternatingLeastSquares
        from implicit.recommender_base import ModelFitError

        options = self.options
        confidence = csr_matrix(training.matrix, dtype=np.float32, copy=True)
        confidence.data = 1 + np.float32(options.alpha) * confidence.data
        solver = AlternatingLeastSquares(
            factors=options.factors,
            regularization=options.regularization,
            iterations=options.iterations,
            num_threads=LIBRARY_THREADS,
            random_state=np.random.default_rng(training.seed),
        )
        try:
            solver.fit(confidence, show_progress=False)
        except ModelFitError:
            raise DivergedError("the factors overflowed: lower alpha") from None
        self._set_factors(solver.user_factors, solver.item_factors)

    def _set_factors(self, user_factors: np.ndarray, item_factors: np.ndarray) -> None:
        self.user_factors, self.item_factors = user_factors, item_factors
        self.dot_with_items = Dots(item_factors)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.dot_with_items(self.user_factors[users])

    def for_request(self, request: Request) -> Scoring:
        """Users with new rows get new factors. The others keep those of the fit."""
        model = copy(self)
        model.user_factors = self.user_factors[request.users_in_fit]
        matrix = request.matrix_of_fitted_items
        for user in np.flatnonzero(request.has_later_rows | (request.users_in_fit == NOT_FITTED)):
            entries = slice(matrix.indptr[user], matrix.indptr[user + 1])
            model.user_factors[user] = self._solve(matrix.indices[entries], matrix.data[entries])
        return WithNewItems(model, request)

    def _solve(self, items: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the factors of least loss for a user with these items (Hu et al., equation 4)."""
        factors = self.item_factors[items].astype(np.float64)
        confidence = 1 + self.options.alpha * weights
        left_side = self._regularized_gram + (factors.T * (confidence - 1)) @ factors
        return np.linalg.solve(left_side, confidence @ factors)

    @cached_property
    def _regularized_gram(self) -> np.ndarray:
        """The part of that equation which is the same for all users."""
        factors = self.item_factors.astype(np.float64)
        return factors.T @ factors + self.options.regularization * np.eye(factors.shape[1])

    def to_arrays(self) -> Arrays:
        return {"user_factors": self.user_factors, "item_factors": self.item_factors}

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        self._set_factors(arrays["user_factors"], arrays["item_factors"])
