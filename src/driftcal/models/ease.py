"""EASE (Steck 2019): a closed-form item-to-item regression."""

from typing import Annotated

import numpy as np
from pydantic import Field

from driftcal.compute.products import Strips, gram
from driftcal.config.base import Number, Settings
from driftcal.errors import DivergedError
from driftcal.models.base import Model
from driftcal.tasks.training import Training

_BLOCK = 256
# Times the smallest decay weight, anything less would be a denormal float32, which is slow.
_NEGLIGIBLE = 1e-25


class Ease(Model):
    meaning = "a model that learns how much each item speaks for each other one"
    title = "EASE"
    cites = ("steck2019",)

    class Options(Settings):
        regularization: Annotated[Number, Field(gt=0)] = 250

    def memory(self, users: int, items: int) -> float:
        return (8 + 8 + 4) * items**2  # The Gram matrix, its inverse and the weights.

    def seconds(self, users: int, items: int, rows: int) -> float:
        return items**3 / 1e10 + super().seconds(users, items, rows)

    def fit(self, training: Training) -> None:
        active = np.flatnonzero(training.item_degree)
        matrix = training.matrix[:, active]
        overlap = training.shared("ease", lambda: gram(matrix, matrix))
        weights = regression(overlap.copy(), self.options.regularization)
        self.matrix = matrix.astype(np.float32)
        self.weights = Strips(weights, active, training.matrix.shape[1], np.float32)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.weights.product(self.matrix, users)


def regression(inverse: np.ndarray, regularization: float) -> np.ndarray:
    """EASE's weights, written over the Gram matrix that is given, and in its precision."""
    from scipy.linalg import get_lapack_funcs

    factorise, invert = get_lapack_funcs(("potrf", "potri"), (inverse,))
    inverse[np.diag_indices_from(inverse)] += regularization
    # LAPACK works in place on the transpose, and fills what is the lower triangle here.
    _, failed = factorise(inverse.T, overwrite_a=True, clean=False)
    if failed or invert(inverse.T, overwrite_c=True)[1]:
        raise DivergedError("the Gram matrix is singular: raise regularization")
    for start in range(0, len(inverse), _BLOCK):
        rows, rest = slice(start, start + _BLOCK), slice(start + _BLOCK, None)
        inverse[rows, rest] = inverse[rest, rows].T
        inverse[rows, rows] = np.tril(inverse[rows, rows]) + np.tril(inverse[rows, rows], -1).T
    inverse /= -inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    for row in inverse:
        row[np.abs(row) < _NEGLIGIBLE] = 0
    return inverse
