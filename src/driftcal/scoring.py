"""Scores in blocks of users, masked, and the plain top-k lists. All models share this path."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from driftcal.compute.top_k import mask, top_k
from driftcal.errors import DriftcalError
from driftcal.models.base import BuiltIn, Model
from driftcal.protocols.task import Task

# A block of this many scores stays in a core's cache between scoring and top-k.
_CACHED_CELLS = 1 << 17
# Item-to-item models stream their whole weight matrix for each block, so their blocks are large.
LARGE_CELLS = 1 << 23


@dataclass
class Scorer:
    model: Model
    task: Task
    #: Items that nobody may be offered, such as those out of stock.
    unavailable: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.task.training.matrix.shape

    def blocks(
        self, users: np.ndarray | None = None, cells: int | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield users and their scores, with minus infinity for what they may not be offered.

        Users with nothing to train on score the items' popularity.
        """
        users = np.arange(self.shape[0]) if users is None else users
        size = max(1, (cells or LARGE_CELLS) // self.shape[1])
        if cells is None and getattr(self.model, "small_blocks", False):
            size = min(size, max(128, _CACHED_CELLS // self.shape[1]))
        training = self.task.training
        for start in range(0, len(users), size):
            block = users[start : start + size]
            scores = self._raw(block)
            absent = training.is_absent[block]
            if absent.any():
                scores[absent] = training.item_degree
            if self.unavailable is not None:
                scores[:, self.unavailable] = -np.inf
            mask(scores, block, self.task.seen)
            yield block, scores

    def _raw(self, users: np.ndarray) -> np.ndarray:
        if isinstance(self.model, BuiltIn):
            return self.model.score(users)
        given = self.model.score(users.copy())
        given = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
        if given.shape != (len(users), self.shape[1]):
            raise DriftcalError(
                f"{type(self.model).__name__}.score returned the shape {given.shape} for "
                f"{len(users)} users and {self.shape[1]} items; it must be users by items"
            )
        return np.array(given, np.float32 if given.dtype == np.float32 else np.float64, order="C")

    def lists(self, k: int, users: np.ndarray | None = None) -> np.ndarray:
        tie_rank = self.task.training.tie_rank
        return np.concatenate([top_k(scores, k, tie_rank) for _, scores in self.blocks(users)])
