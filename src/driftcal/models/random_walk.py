"""P3, P3α, RP3β and HHP, as settings of one three-step walk from user to item to user to item."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from driftcal.compute.products import Strips, gram, thin_product
from driftcal.compute.sparse import normalised, row_sizes, with_values
from driftcal.config.base import Number, Settings, Share
from driftcal.models.sparse_product import Factored
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

# The last two steps are multiplied out once: as a dense matrix if it is small and well filled, and
# as a sparse one up to so many paths. Beyond, each block of users walks alone.
DENSE_ITEMS, MOST_PATHS = 12_000, 1 << 26
_CELLS_PER_PATH = 8


def _is_dense(items: int, paths: float) -> bool:
    return bool(items <= DENSE_ITEMS and items**2 <= _CELLS_PER_PATH * paths)


class Exponents(NamedTuple):
    step: float = 1  # On every link weight and user degree.
    source: float = 1  # On the degree of the item that the walk passes through.
    target: float = 0  # On the degree of the item where it ends.


class P3(Factored):
    meaning = "the items of users who share items with the user"
    title = "P3"
    cites = ("zhou2007",)

    def exponents(self) -> Exponents:
        return Exponents()

    def memory(self, users: int, items: int) -> float:
        return 16 * items**2 * (items <= DENSE_ITEMS)

    def likely_memory(self, shape: Shape) -> float:
        if _is_dense(shape.items, shape.paths):
            return self.memory(shape.users, shape.items)
        return 40 * shape.rows + 12 * shape.paths * (shape.paths <= MOST_PATHS)

    def seconds(self, shape: Shape) -> float:
        if _is_dense(shape.items, shape.paths):
            steps = shape.paths + shape.rows * shape.items
        else:  # In three steps a user may reach every row, and no more.
            steps = shape.users * shape.rows
        return steps / 1e9 + super().seconds(shape)

    def fit(self, training: Training) -> None:
        step, source, target = self.exponents()
        active = np.flatnonzero(training.item_degree)
        paths = np.square(row_sizes(training.matrix), dtype=np.float64).sum()
        self.dense = _is_dense(len(active), paths)
        matrix = training.matrix[:, active] if self.dense else training.matrix
        degree = training.item_degree[active] if self.dense else training.item_degree
        # The first step keeps its 1/k_u: it changes no user's list, but it does change TWRA's.
        leave = normalised(matrix).data ** step
        back = matrix.data**step / degree[matrix.indices] ** source
        arrive = leave / degree[matrix.indices] ** target
        # Decay weights or a large exponent can take a path's probability below float32's range.
        dtype = np.float32 if leave.min() * back.min() * arrive.min() > 1e-36 else np.float64
        first, second, third = (
            with_values(matrix, values.astype(dtype)) for values in (leave, back, arrive)
        )
        if self.dense:
            self.first = first
            self.weights = Strips(gram(second, third), active, training.matrix.shape[1], dtype)
        elif paths <= MOST_PATHS:
            self.set_factors(first, thin_product(second.T.tocsr(), third))
        else:
            self.set_factors(first, second.T.tocsr(), third)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.weights.product(self.first, users) if self.dense else super().score(users)


class P3Alpha(P3):
    meaning = "items of similar users, with close ties counting more"
    title = "P3alpha"
    cites = ("cooper2014",)

    class Options(Settings):
        alpha: Annotated[Number, Field(ge=0, le=5)] = 1.5

    def exponents(self) -> Exponents:
        return Exponents(step=self.options.alpha, source=self.options.alpha)


class RP3Beta(P3):
    meaning = "items of similar users, with popular items held back"
    title = "RP3beta"
    cites = ("christoffel2015",)

    class Options(Settings):
        beta: Annotated[Number, Field(ge=0, le=2)] = 0.5

    def exponents(self) -> Exponents:
        return Exponents(target=self.options.beta)


class HHP(P3):
    meaning = "items of similar users, between the popular and the niche"
    title = "HHP"
    cites = ("zhou2010",)

    class Options(Settings):
        blend: Share = Field(0.5, alias="lambda")

    def exponents(self) -> Exponents:
        return Exponents(source=self.options.blend, target=1 - self.options.blend)
