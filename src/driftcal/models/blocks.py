"""Some users' scores, with what they may not be offered masked."""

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


class SparseScores(NamedTuple):
    #: Users by items: the scores that depend on the user.
    listed: csr_array
    #: Each item's score for the users who do not list it.
    rest: np.ndarray

    def dense(self) -> np.ndarray:
        scores = np.tile(self.rest, (self.listed.shape[0], 1))
        scores[entry_rows(self.listed), self.listed.indices] = self.listed.data
        return scores


@dataclass
class Block(Caching):
    users: np.ndarray
    tie_rank: np.ndarray
    #: What the model says of its scores.
    zero_is_neutral: bool
    are_probabilities: bool

    @property
    def scores(self) -> np.ndarray:
        """Users by items, with minus infinity for what is masked. Do not change it."""
        raise NotImplementedError

    def top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each user's best items and their scores, padded with NO_ITEM and minus infinity."""
        items, scores = self.cached(count, lambda: self._top(count))
        return items.copy(), scores.copy()

    def lists(self, k: int) -> np.ndarray:
        return self._top(k)[0]

    def _top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def at(self, items: np.ndarray) -> np.ndarray:
        """Each user's scores for their row of items."""
        return np.take_along_axis(self.scores, items, axis=1).astype(np.float64)

    def boosted(self, boost: np.ndarray) -> "Block":
        """With each score clipped at zero, and multiplied by its item's boost."""
        return self.with_scores(_boosted(self.scores, boost))

    def with_scores(self, scores: np.ndarray) -> "Block":
        described = self.users, self.tie_rank, self.zero_is_neutral, self.are_probabilities
        return DenseBlock(*described, scores)


@dataclass
class DenseBlock(Block):
    values: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        return self.values

    def lists(self, k: int) -> np.ndarray:
        return top_k(self.values, k, self.tie_rank)

    def _top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        items = self.lists(count)
        return items, np.where(items >= 0, self.at(items), -np.inf)


@dataclass
class SparseBlock(Block):
    listed: csr_array
    #: The other items' scores: the model's in one row, and in a second for `is_absent` users.
    rests: np.ndarray
    is_absent: np.ndarray
    hidden: csr_array = field(repr=False)

    @cached_property
    def scores(self) -> np.ndarray:
        scores = SparseScores(self.listed, self.rests[0]).dense()
        scores[self.is_absent] = self.rests[1]
        mask(scores, np.arange(len(scores)), self.hidden)
        return scores

    def _top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        return sparse_top_k(
            self.listed, self.rests, self.is_absent, self.hidden, count, self.tie_rank
        )

    def at(self, items: np.ndarray) -> np.ndarray:
        places = with_values(self.listed, np.arange(1, self.listed.nnz + 1))
        rows = np.repeat(np.arange(len(items)), items.shape[1])
        place = places[rows, items.clip(0).ravel()].reshape(items.shape)
        rest = self.rests[self.is_absent.astype(int)[:, None], items]
        return np.where(place > 0, np.append(0, self.listed.data)[place], rest).astype(np.float64)

    def boosted(self, boost: np.ndarray) -> Block:
        [values] = _boosted(self.listed.data[None], boost[self.listed.indices])
        listed, rests = with_values(self.listed, values), _boosted(self.rests, boost)
        return replace(self, listed=listed, rests=rests, _cached={})


@kernel
def _boosted(scores: np.ndarray, boost: np.ndarray) -> np.ndarray:
    out = np.empty(scores.shape, np.float64)
    for row in range(len(scores)):
        for item in range(len(boost)):
            score = scores[row, item]
            out[row, item] = score if score == -np.inf else max(score, 0) * boost[item]
    return out
