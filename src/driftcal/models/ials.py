"""Implicit alternating least squares (Hu, Koren and Volinsky 2008), on the implicit library."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_matrix

from driftcal.compute.dots import Dots
from driftcal.compute.threads import LIBRARY_THREADS
from driftcal.config.base import Count, Number, Settings
from driftcal.errors import DivergedError
from driftcal.models.base import Model
from driftcal.protocols.samples.sample import Shape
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
        self.user_factors = solver.user_factors
        self.dot_with_items = Dots(solver.item_factors)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.dot_with_items(self.user_factors[users])
