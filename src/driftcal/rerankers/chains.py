"""One re-ranker after another: the second takes the first's longer lists for the model's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftcal.compute.top_k import NO_ITEM
from driftcal.models.blocks import Block
from driftcal.models.scoring import Scorer

#: The first's lists have this length, or the second's `candidates` if those are more.
SHORTLIST = 100


@dataclass
class ReorderedBlock(Block):
    """The n-th item of a shortlist gets the model's n-th best score. Other items are masked.

    Scores keep their scale, so the second re-ranker's weight means what it does alone.
    """

    items: np.ndarray
    values: np.ndarray

    @cached_property
    def scores(self) -> np.ndarray:
        values = self.values.copy()
        for place in range(1, values.shape[1]):  # Equal scores would lose the shortlist's order.
            below = values[:, place - 1] - 1e-12 * np.abs(values[:, place - 1]) - 1e-200
            values[:, place] = np.minimum(values[:, place], below)
        scores = np.full((len(self.users), len(self.tie_rank)), -np.inf)
        listed = np.nonzero(self.items >= 0)
        scores[listed[0], self.items[listed]] = values[listed]
        return scores

    def _top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        padding = (0, 0), (0, max(0, count - self.items.shape[1]))
        return (
            np.pad(self.items[:, :count], padding, constant_values=NO_ITEM),
            np.pad(self.values[:, :count], padding, constant_values=-np.inf),
        )


@dataclass
class Reordered(Scorer):
    #: Users by places.
    shortlists: np.ndarray

    def blocks(
        self, users: np.ndarray | None = None, cells: int | None = None, reads_all: bool = False
    ) -> Iterator[Block]:
        for block in Scorer(self.model, self.task).blocks(users, cells, reads_all=True):
            items = self.shortlists[block.users]
            values = np.where(items >= 0, block.top(items.shape[1])[1], -np.inf)
            yield ReorderedBlock(*self._described(block.users), items, values)
