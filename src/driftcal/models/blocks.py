"""A block: some users' scores, with the items that they must not be offered masked.

`scoring.Scorer` makes blocks, and re-rankers read them. A dense block stores every score. A sparse
one stores only those that depend on the user, and finds the same best items without the others.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.sparse import entry_rows, with_values
from driftcal.compute.sparse_top_k import sparse_top_k
from driftcal.compute.top_k import mask, top_k
from driftcal.protocols.tasks.caching import Caching


@dataclass
class Block(Caching):
    """What a re-ranker gets. A subclass stores the scores, and defines `scores` and `_top`."""

    #: The row of the training matrix that each of the block's rows belongs to.
    users: np.ndarray
    #: Of items with equal scores, the one with the lower rank here comes first.
    tie_rank: np.ndarray
    #: The model's `zero_is_neutral` and `gives_probabilities`.
    zero_is_neutral: bool
    are_probabilities: bool

    # Reading the scores. `top` and `at` are far cheaper than `scores` if the block is sparse.

    @property
    def scores(self) -> np.ndarray:
        """Users by items, with minus infinity for what is masked. Do not change it."""
        raise NotImplementedError

    def top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each user's best items and their scores, padded with -1 and minus infinity.

        All settings of all re-rankers ask the same block, so it finds them only once.
        """
        items, scores = self.cached(count, lambda: self._top(count))
        return items.copy(), scores.copy()

    def lists(self, k: int) -> np.ndarray:
        """Return each user's `k` best items, padded with -1."""
        items, _ = self._top(k)
        return items

    def at(self, items: np.ndarray) -> np.ndarray:
        """Return each user's scores for the items in that user's row of `items`."""
        return np.take_along_axis(self.scores, items, axis=1).astype(np.float64)

    def _top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    # Other scores for the same users, as `trending` makes them.

    def with_scores(self, scores: np.ndarray) -> "Block":
        """Return a block with these scores, which must be masked already."""
        return DenseBlock(
            self.users, self.tie_rank, self.zero_is_neutral, self.are_probabilities, values=scores
        )

    def boosted(self, boost: np.ndarray) -> "Block":
        """Return a block with each score clipped at zero, and multiplied by its item's boost."""
        return self.with_scores(_boosted(self.scores, boost))


@dataclass
class DenseBlock(Block):
    #: Users by items, masked already.
    values: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        return self.values

    def lists(self, k: int) -> np.ndarray:
        return top_k(self.values, k, self.tie_rank)

    def _top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        items = self.lists(count)
        return items, np.where(items >= 0, self.at(items), -np.inf)


class SparseScores(NamedTuple):
    """What `sparse_scores` returns: a few scores for each user, and defaults for the rest."""

    #: Users by items: the scores that depend on the user.
    listed: csr_array
    #: Each item's score for every user whose row of `listed` lacks it.
    rest: np.ndarray

    def dense(self) -> np.ndarray:
        """Return all the scores, as users by items."""
        scores = np.tile(self.rest, (self.listed.shape[0], 1))
        scores[entry_rows(self.listed), self.listed.indices] = self.listed.data
        return scores


@dataclass
class SparseBlock(Block):
    #: Users by items: the scores that depend on the user.
    listed: csr_array
    #: Two rows of scores for the other items: the model's `rest`, and the items' popularity.
    defaults: np.ndarray
    #: Which users have no training rows, and so take the second of those rows.
    is_absent: np.ndarray
    #: Users by items: what each user has seen. It is masked when the scores are read.
    hidden: csr_array = field(repr=False)

    @cached_property
    def scores(self) -> np.ndarray:
        rest, popularity = self.defaults
        scores = SparseScores(self.listed, rest).dense()
        scores[self.is_absent] = popularity
        mask(scores, np.arange(len(scores)), self.hidden)
        return scores

    def at(self, items: np.ndarray) -> np.ndarray:
        # SciPy reads a missing entry as 0, which may also be a score. So this looks up each entry's
        # number, counted from 1, and then its score.
        numbered = with_values(self.listed, np.arange(1, self.listed.nnz + 1))
        rows = np.repeat(np.arange(len(items)), items.shape[1])
        entries = numbered[rows, items.clip(0).ravel()].reshape(items.shape)
        listed_scores = np.append(0, self.listed.data)[entries]
        rest_scores = self.defaults[self.is_absent.astype(int)[:, None], items]
        return np.where(entries > 0, listed_scores, rest_scores).astype(np.float64)

    def _top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        return sparse_top_k(
            self.listed, self.defaults, self.is_absent, self.hidden, count, self.tie_rank
        )

    def boosted(self, boost: np.ndarray) -> Block:
        [listed_scores] = _boosted(self.listed.data[None], boost[self.listed.indices])
        listed = with_values(self.listed, listed_scores)
        return replace(self, listed=listed, defaults=_boosted(self.defaults, boost), _cached={})


@kernel
def _boosted(scores: np.ndarray, boost: np.ndarray) -> np.ndarray:
    """Return max(score, 0) times its column's boost. A masked score stays masked."""
    boosted = np.empty(scores.shape, np.float64)
    for row in range(len(scores)):
        for item in range(len(boost)):
            score = scores[row, item]
            boosted[row, item] = score if score == -np.inf else max(score, 0) * boost[item]
    return boosted
