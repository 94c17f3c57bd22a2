"""P3, P3α, RP3β and HHP, as settings of one random walk from user to item to user to item.

A user's score for an item is the probability that the walk ends there. Each step is a sparse
matrix, so the scores are the product of three. The last two do not depend on the user.
"""

from copy import copy
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.compute.arrays import Arrays
from driftcal.compute.products import Strips, gram, sparse_product
from driftcal.compute.sparse import item_to_item_paths, normalised, with_values
from driftcal.config.base import Number, Settings, Share
from driftcal.models.fitted_scores import WithNewItems
from driftcal.models.scoring import Scoring
from driftcal.models.sparse_product import SparseProductModel
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.request import Request
from driftcal.protocols.tasks.training import Training

#: Up to so many items, the last two steps are multiplied out as a dense matrix, if it is well
#: filled: with no more than `_CELLS_PER_PATH` cells for each path from an item to an item.
DENSE_ITEMS = 12_000
_CELLS_PER_PATH = 8
#: Up to so many paths, they are multiplied out as a sparse matrix. Beyond, each block of users
#: takes all three steps.
MOST_PATHS = 1 << 26
#: A path that is less probable than this is too near the end of float32's range.
_LEAST_IN_FLOAT32 = 1e-36
#: On a slow core, for the estimate of time.
_OPERATIONS_PER_SECOND = 1e9


class Exponents(NamedTuple):
    """The powers that tell the four models apart. The defaults are P3's."""

    #: On every link's weight and every user's degree.
    step: float = 1
    #: On the degree of the item that the walk passes through.
    middle_item: float = 1
    #: On the degree of the item where it ends.
    last_item: float = 0


class P3(SparseProductModel):
    meaning = "the items of users who share items with the user"
    title = "P3"
    cites = ("zhou2007",)

    def exponents(self) -> Exponents:
        return Exponents()

    def fit(self, training: Training) -> None:
        matrix, item_degree = training.matrix, training.item_degree
        items_with_rows = np.flatnonzero(item_degree)
        paths = item_to_item_paths(matrix)
        self.has_dense_weights = _suits_dense_weights(len(items_with_rows), paths)
        if self.has_dense_weights:
            self.first_step, second, third = self._steps(
                matrix[:, items_with_rows], item_degree[items_with_rows]
            )
            weights = gram(second, third)
            self.weights = Strips(weights, items_with_rows, matrix.shape[1], self.precision)
            return
        first, second, third = self._steps(matrix, item_degree)
        if paths <= MOST_PATHS:
            self.set_matrices(first, sparse_product(second.T.tocsr(), third))
        else:
            self.set_matrices(first, second.T.tocsr(), third)

    def _steps(self, matrix: csr_array, item_degree: np.ndarray) -> list[csr_array]:
        """Return the three steps' probabilities. Each is users by items, even the one to users."""
        exponents = self.exponents()
        degree = item_degree[matrix.indices]
        first = self._first_probabilities(matrix)
        second = matrix.data**exponents.step / degree**exponents.middle_item
        third = first / degree**exponents.last_item
        # Decay weights or a large exponent can make a path very improbable.
        least_probability = first.min() * second.min() * third.min()
        self.precision = np.float32 if least_probability > _LEAST_IN_FLOAT32 else np.float64
        return [with_values(matrix, step.astype(self.precision)) for step in (first, second, third)]

    def _first_probabilities(self, matrix: csr_array) -> np.ndarray:
        # Dividing the first step by the user's degree changes no plain list, but it changes TWRA's.
        return normalised(matrix).data ** self.exponents().step

    def first_matrix(self, matrix: csr_array) -> csr_array:
        return with_values(matrix, self._first_probabilities(matrix).astype(self.precision))

    def for_request(self, request: Request) -> Scoring:
        if not self.has_dense_weights:
            return super().for_request(request)
        model = copy(self)
        model.first_step = self.first_matrix(request.matrix[:, self.weights.columns])
        return WithNewItems(model, request)

    def to_arrays(self) -> Arrays:
        if self.has_dense_weights:
            return {"items": self.weights.columns, "weights": self.weights.matrix()}
        return super().to_arrays()

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        self.has_dense_weights = "weights" in arrays
        if self.has_dense_weights:
            self.precision = arrays["weights"].dtype.type
            width = training.matrix.shape[1]
            self.weights = Strips(arrays["weights"], arrays["items"], width, self.precision)
        else:
            self.precision = arrays["second.data"].dtype.type
            super().from_arrays(arrays, training)

    def score(self, users: np.ndarray) -> np.ndarray:
        if self.has_dense_weights:
            return self.weights.product(self.first_step, users)
        return super().score(users)

    def memory(self, users: int, items: int) -> float:
        return 16 * items**2 if items <= DENSE_ITEMS else 0

    def likely_memory(self, shape: Shape) -> float:
        if _suits_dense_weights(shape.items, shape.paths):
            return self.memory(shape.users, shape.items)
        product_bytes = 12 * shape.paths if shape.paths <= MOST_PATHS else 0
        return 40 * shape.rows + product_bytes

    def seconds(self, shape: Shape) -> float:
        if _suits_dense_weights(shape.items, shape.paths):
            operations = shape.paths + shape.rows * shape.items
        else:  # In three steps a user may reach every row, and no more.
            operations = shape.users * shape.rows
        return operations / _OPERATIONS_PER_SECOND + super().seconds(shape)


def _suits_dense_weights(items: int, paths: float) -> bool:
    return items <= DENSE_ITEMS and items**2 <= _CELLS_PER_PATH * paths


class P3Alpha(P3):
    meaning = "items of similar users, with close ties counting more"
    title = "P3alpha"
    cites = ("cooper2014",)

    class Options(Settings):
        alpha: Annotated[Number, Field(ge=0, le=5)] = 1.5

    options: Options

    def exponents(self) -> Exponents:
        return Exponents(step=self.options.alpha, middle_item=self.options.alpha)


class RP3Beta(P3):
    meaning = "items of similar users, with popular items held back"
    title = "RP3beta"
    cites = ("christoffel2015",)

    class Options(Settings):
        beta: Annotated[Number, Field(ge=0, le=2)] = 0.5

    options: Options

    def exponents(self) -> Exponents:
        return Exponents(last_item=self.options.beta)


class HHP(P3):
    meaning = "items of similar users, between the popular and the niche"
    title = "HHP"
    cites = ("zhou2010",)

    class Options(Settings):
        #: At 1 this is P3, and at 0 it is heat conduction, which favours niche items.
        lambda_: Share = Field(0.5, alias="lambda")

    options: Options

    def exponents(self) -> Exponents:
        return Exponents(middle_item=self.options.lambda_, last_item=1 - self.options.lambda_)
