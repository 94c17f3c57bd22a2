"""Scores in blocks of users, masked, and the plain top-k lists. All models share this path."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from driftcal.compute.top_k import mask, top_k
from driftcal.tasks.sharing import Sharing
from driftcal.tasks.task import Task

# A block of this many scores stays in a core's cache between scoring and top-k.
_CACHED_CELLS = 1 << 17
# Item-to-item models stream their whole weight matrix for each block, so their blocks are large.
LARGE_CELLS = 1 << 23


class Scoring:
    """A fitted model, as far as lists are concerned."""

    #: Whether it scores fastest in blocks that fit the CPU's cache.
    small_blocks: ClassVar[bool] = False
    #: Whether a score of zero or less is known to mean "no sign of interest".
    zero_is_neutral: ClassVar[bool] = True

    def score(self, users: np.ndarray) -> np.ndarray:
        """A fresh array with a row of item scores for each of `users`, higher for better."""
        raise NotImplementedError


@dataclass
class Block(Sharing):
    users: np.ndarray
    #: Users by items, with minus infinity for what a user may not be offered. Do not change it.
    scores: np.ndarray
    tie_rank: np.ndarray
    zero_is_neutral: bool = True

    def top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each user's best items and their scores, padded with NO_ITEM and minus infinity."""
        items = self.shared(count, lambda: self.lists(count))
        scores = np.take_along_axis(self.scores, items, axis=1).astype(np.float64)
        return items.copy(), np.where(items >= 0, scores, -np.inf)

    def lists(self, k: int) -> np.ndarray:
        return top_k(self.scores, k, self.tie_rank)


@dataclass
class Scorer:
    model: Scoring
    task: Task
    #: Items that nobody may be offered, such as those out of stock.
    unavailable: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.task.training.matrix.shape

    def blocks(self, users: np.ndarray | None = None, cells: int | None = None) -> Iterator[Block]:
        """Users with nothing to train on score the items' popularity."""
        users = np.arange(self.shape[0]) if users is None else users
        size = max(1, (cells or LARGE_CELLS) // self.shape[1])
        if cells is None and self.model.small_blocks:
            size = min(size, max(128, _CACHED_CELLS // self.shape[1]))
        training = self.task.training
        for start in range(0, len(users), size):
            block = users[start : start + size]
            scores = self.model.score(block)
            absent = training.is_absent[block]
            if absent.any():
                scores[absent] = training.item_degree
            if self.unavailable is not None:
                scores[:, self.unavailable] = -np.inf
            mask(scores, block, self.task.seen)
            yield Block(block, scores, training.tie_rank, self.model.zero_is_neutral)

    def lists(self, k: int, users: np.ndarray | None = None) -> np.ndarray:
        return np.concatenate([block.lists(k) for block in self.blocks(users)])
