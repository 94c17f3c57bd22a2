"""From a fitted model's scores to lists, by a path that all models share.

All users' scores for all items seldom fit in memory. So `Scorer` asks the model for a block of
users at a time, and masks the items that they must not be offered. The plain lists are the top k of
each block, and re-rankers start from the same blocks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from driftcal.compute.top_k import mask
from driftcal.errors import DriftcalError
from driftcal.models.blocks import Block, DenseBlock, SparseBlock, SparseScores
from driftcal.protocols.tasks.task import BlindTask

#: The scores in a usual block. Item-to-item models read their whole weight matrix for each block,
#: so blocks should be few.
LARGE_CELLS = 1 << 23
#: The scores in a small block, which stays in a core's cache between scoring and top-k.
_SMALL_CELLS = 1 << 17
_FEWEST_SMALL_BLOCK_USERS = 128
#: The listed scores in a sparse block, and the bounds on its users.
_SPARSE_CELLS = 1 << 22
_FEWEST_SPARSE_USERS, _MOST_SPARSE_USERS = 16, 4096
#: For estimates of time: what a slow core takes for a user's list, and how fast it scores.
_SECONDS_PER_LIST = 4e-5
_SCORES_PER_SECOND = 1e8


def scoring_seconds(users: int, scores_each: float) -> float:
    """Return how long a slow core takes to make, measure and save the users' lists."""
    return users * (_SECONDS_PER_LIST + scores_each / _SCORES_PER_SECOND)


class Scoring:
    """What `Scorer` needs of a fitted model. A subclass defines `score` or `sparse_scores`."""

    # The scores.

    #: Whether `Scorer` calls `sparse_scores` and not `score`. A model may decide that in `fit`.
    is_sparse: bool = False
    #: Which users a dense model cannot score, if those are not the ones without training rows.
    is_absent: np.ndarray | None = None

    def score(self, users: np.ndarray) -> np.ndarray:
        """Return a new array of users by items, with higher scores for better items.

        `users` are rows of the training matrix. Nothing needs masking here. Scores must be finite,
        except that minus infinity keeps an item out of the user's list.
        """
        return self.sparse_scores(users).dense()

    def sparse_scores(self, users: np.ndarray) -> SparseScores:
        """Return the same scores in less space, if few of them depend on the user."""
        raise NotImplementedError(f"{type(self).__name__} must define score")

    # What the scores mean. Re-rankers read these from each block.

    #: Whether a score of zero or less means "no sign of interest", so `trending` may multiply it.
    zero_is_neutral: bool = False
    #: Whether a user's scores are the probabilities of their next item, which sum to 1. If not,
    #: `balanced` turns them into probabilities.
    gives_probabilities: bool = False

    # How large a block should be. Only `Scorer` reads these, and they change no list.

    #: Whether the model scores fastest in blocks that fit the CPU's cache, as embeddings do.
    prefers_small_blocks: ClassVar[bool] = False
    #: About how many scores `sparse_scores` lists for each user.
    listed_per_user: float = 1

    @property
    def unwrapped(self) -> Any:
        """The object of the class that the config names. Only an adapter is not that object."""
        return self


@dataclass
class Scorer:
    """A model's scores on a task, in masked blocks.

    Items that a user has seen, or that are unavailable, score minus infinity. A user with no
    training rows gets each item's popularity as its score, whatever the model says.
    """

    model: Scoring
    task: BlindTask
    #: If only some users' lists are wanted, those users. Re-rankers may then skip the others.
    wanted: np.ndarray | None = field(default=None, kw_only=True)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of users and items."""
        return self.task.training.matrix.shape

    def lists(self, k: int, users: np.ndarray | None = None) -> np.ndarray:
        """Return the `k` best items of each of `users`, or of all users, with no re-ranking."""
        return np.concatenate([block.lists(k) for block in self.blocks(users)])

    def blocks(
        self, users: np.ndarray | None = None, cells: int | None = None, reads_all: bool = False
    ) -> Iterator[Block]:
        """Yield the scores of `users`, or of all users, a block at a time.

        `cells` is the number of scores that a dense block should hold. A caller that will read each
        block's `scores` must set `reads_all`, or a sparse block may be too large to expand.
        """
        if users is None:
            users = np.arange(self.shape[0])
        size = self._users_per_block(cells, reads_all)
        make_block = self._sparse_block if self.model.is_sparse else self._dense_block
        for start in range(0, len(users), size):
            yield make_block(users[start : start + size])

    def _users_per_block(self, cells: int | None, reads_all: bool) -> int:
        if self.model.is_sparse and not reads_all:
            users = _SPARSE_CELLS // max(self.model.listed_per_user, 1)
            return int(np.clip(users, _FEWEST_SPARSE_USERS, _MOST_SPARSE_USERS))
        items = self.shape[1]
        users = max(1, (cells or LARGE_CELLS) // items)
        if cells is None and self.model.prefers_small_blocks:
            return min(users, max(_FEWEST_SMALL_BLOCK_USERS, _SMALL_CELLS // items))
        return users

    def _dense_block(self, users: np.ndarray) -> Block:
        training = self.task.training
        scores = self._checked_scores(users)
        is_absent = training.is_absent if self.model.is_absent is None else self.model.is_absent
        if is_absent[users].any():
            scores[is_absent[users]] = training.item_degree
        if training.unavailable is not None:
            scores[:, training.unavailable] = -np.inf
        mask(scores, users, self.task.seen)
        return DenseBlock(*self._block_fields(users), values=scores)

    def _sparse_block(self, users: np.ndarray) -> Block:
        training = self.task.training
        listed, rest = self.model.sparse_scores(users)
        defaults = np.array([rest, training.item_degree], rest.dtype)
        if training.unavailable is not None:
            defaults[:, training.unavailable] = -np.inf
            is_unavailable = defaults[0] == -np.inf
            listed.data[is_unavailable[listed.indices]] = -np.inf
        return SparseBlock(
            *self._block_fields(users),
            listed=listed,
            defaults=defaults,
            is_absent=training.is_absent[users],
            hidden=self.task.seen[users],
        )

    def _block_fields(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool, bool]:
        """Return the fields that every kind of `Block` starts with."""
        model = self.model
        return users, self.task.training.tie_rank, model.zero_is_neutral, model.gives_probabilities

    def _checked_scores(self, users: np.ndarray) -> np.ndarray:
        """Return the model's scores in the layout and the precision that the kernels take."""
        scores, items = as_array(self.model.score(users)), self.shape[1]
        if scores.shape != (len(users), items):
            raise DriftcalError(
                f"{type(self.model.unwrapped).__name__}.score returned the shape {scores.shape} "
                f"for {len(users)} users and {items} items; it must be users by items"
            )
        precision = np.float32 if scores.dtype == np.float32 else np.float64
        return np.require(scores, precision, ["C_CONTIGUOUS", "WRITEABLE"])


def as_array(scores: Any) -> np.ndarray:
    """Return what a model's `score` gave, which may be a sparse matrix, as a NumPy array."""
    return np.asarray(scores.toarray() if hasattr(scores, "toarray") else scores)
