"""Scores in blocks of users, masked, and the plain top-k lists. All models share this path."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from driftcal.compute.top_k import mask
from driftcal.errors import DriftcalError
from driftcal.models.blocks import Block, DenseBlock, SparseBlock, SparseScores
from driftcal.protocols.tasks.task import BlindTask

# A block of this many scores stays in a core's cache between scoring and top-k.
_CACHED_CELLS = 1 << 17
# Item-to-item models stream their whole weight matrix for each block, so their blocks are large.
LARGE_CELLS = 1 << 23
_SPARSE_USERS, _LISTED_CELLS = 4096, 1 << 22


def scoring_seconds(users: int, scores_each: float) -> float:
    """On a slow core, to make, measure and save lists from so many scores for each user."""
    return users * (4e-5 + scores_each / 1e8)


class Scoring:
    """A fitted model, as far as lists are concerned. It has `score` or `sparse`."""

    #: Whether it scores fastest in blocks that fit the CPU's cache.
    small_blocks: ClassVar[bool] = False
    #: Whether a score of zero or less is known to mean "no sign of interest".
    zero_is_neutral: ClassVar[bool] = True
    #: Whether a user's scores are their chances of being consumed next, and sum to 1.
    gives_probabilities: bool = False
    #: Whether to ask it for `sparse` scores.
    is_sparse: bool = False
    #: About how many of those a user has.
    listed_per_user: float = 1

    @property
    def unwrapped(self) -> Any:
        """The object of the class that the config names."""
        return self

    def score(self, users: np.ndarray) -> np.ndarray:
        """A fresh array with a row of item scores for each of `users`, higher for better."""
        return self.sparse(users).dense()

    def sparse(self, users: np.ndarray) -> SparseScores:
        """The same, for a model that gives most items one score whoever the user is."""
        raise NotImplementedError


@dataclass
class Scorer:
    """Users with nothing to train on score the items' popularity."""

    model: Scoring
    task: BlindTask
    #: The users whose lists will be read, if not all.
    wanted: np.ndarray | None = field(default=None, kw_only=True)

    @property
    def shape(self) -> tuple[int, int]:
        return self.task.training.matrix.shape

    def blocks(
        self, users: np.ndarray | None = None, cells: int | None = None, reads_all: bool = False
    ) -> Iterator[Block]:
        """Say with `reads_all` that each block's `scores` will be read, so that they stay small."""
        users = np.arange(self.shape[0]) if users is None else users
        size = max(1, (cells or LARGE_CELLS) // self.shape[1])
        if self.model.is_sparse and not reads_all:
            size = int(
                np.clip(_LISTED_CELLS // max(self.model.listed_per_user, 1), 16, _SPARSE_USERS)
            )
        elif cells is None and self.model.small_blocks:
            size = min(size, max(128, _CACHED_CELLS // self.shape[1]))
        make = self._sparse if self.model.is_sparse else self._dense
        return (make(users[start : start + size]) for start in range(0, len(users), size))

    def _described(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool, bool]:
        model = self.model
        return users, self.task.training.tie_rank, model.zero_is_neutral, model.gives_probabilities

    def _checked_scores(self, users: np.ndarray) -> np.ndarray:
        """Return the model's scores in the layout and the precision that the kernels take."""
        scores, items = np.asarray(self.model.score(users)), self.shape[1]
        if scores.shape != (len(users), items):
            raise DriftcalError(
                f"{type(self.model.unwrapped).__name__}.score returned the shape {scores.shape} "
                f"for {len(users)} users and {items} items; it must be users by items"
            )
        precision = np.float32 if scores.dtype == np.float32 else np.float64
        return np.ascontiguousarray(scores, precision)

    def _dense(self, users: np.ndarray) -> Block:
        training, scores = self.task.training, self._checked_scores(users)
        if (absent := training.is_absent[users]).any():
            scores[absent] = training.item_degree
        if training.unavailable is not None:
            scores[:, training.unavailable] = -np.inf
        mask(scores, users, self.task.seen)
        return DenseBlock(*self._described(users), scores)

    def _sparse(self, users: np.ndarray) -> Block:
        training, (listed, rest) = self.task.training, self.model.sparse(users)
        rests = np.array([rest, training.item_degree], rest.dtype)
        if training.unavailable is not None:
            rests[:, training.unavailable] = -np.inf
            listed.data[rests[0, listed.indices] == -np.inf] = -np.inf
        hidden = self.task.seen[users]
        return SparseBlock(
            *self._described(users), listed, rests, training.is_absent[users], hidden
        )

    def lists(self, k: int, users: np.ndarray | None = None) -> np.ndarray:
        return np.concatenate([block.lists(k) for block in self.blocks(users)])
