"""Two-way rank aggregation (Dong et al. 2019), exact, in three passes over blocks.

1. As each block of users is scored, store its forward order, and its scores item by item.
2. For each strip of items, gather all users' scores and overwrite them with backward ranks.
3. For each block of users, pick the lists of all weights from the two.

Scores are computed once, so both directions rank the very same numbers. The store is in memory if
it fits the budget, and otherwise a temporary file.
"""

import io
import logging
import shutil
import tempfile
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from driftcal.compute.jit import kernel
from driftcal.config.base import Count, Settings, Share
from driftcal.errors import DriftcalError
from driftcal.models.blocks import Block
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.base import Reranker, Sweep
from driftcal.rerankers.ranks import doubled_ranks, forward_order

log = logging.getLogger(__name__)

STRIP_CELLS = 1 << 22


class _Stored(NamedTuple):
    users: np.ndarray
    #: Where its scores and its forward order start in the store.
    scores_at: int
    order_at: int


class TWRA(Reranker):
    meaning = "a re-ranker that also asks which users each item suits best"
    title = "TWRA"
    cites = ("dong2019",)

    class Options(Settings):
        weight: Share = 0.3
        memory_mb: Count = 512

    shown_metrics = ("precision", "hamming", "evenness")
    technical_settings = ("memory_mb",)
    shows_ranks = True
    fills_in_order = True

    def memory(self, users: int, items: int) -> float:
        return float(min(self.options.memory_mb * 2**20, 6 * users * items))

    @classmethod
    def sweep(cls, variants: Sequence[Any], context: BlindContext) -> Sweep:
        return _Aggregation(variants, context)


class _Aggregation(Sweep):
    def __init__(self, variants: Sequence[TWRA], context: BlindContext) -> None:
        super().__init__(variants, context)
        self.blocks: list[_Stored] = []
        self.users, self.items = context.shape

    def take(self, block: Block) -> None:
        training, users, scores = self.context.task.training, block.users, block.scores
        if (absent := training.is_absent[users]).any():
            # Their popularity scores are on another scale, and would head every item's ranking.
            scores = scores.copy()
            scores[absent] = np.where(scores[absent] == -np.inf, -np.inf, 0)
        if not self.blocks:
            self.dtype = scores.dtype
        order = forward_order(scores, training.tie_rank)
        if not self.blocks:
            self.order_dtype = order.dtype
            self.store = self._open(self.users * self.items * (scores.itemsize + order.itemsize))
        at = self.store.tell()
        self.store.write(_transposed(scores.astype(self.dtype, copy=False)))
        self.blocks.append(_Stored(users, at, self.store.tell()))
        self.store.write(order)

    def _open(self, size: int) -> Any:
        if size <= min(one.options.memory_mb for one in self.variants) * 2**20:
            store = io.BytesIO()
            store.seek(size - 1)
            store.write(b"\0")  # Growing it bit by bit would copy it again and again.
            store.seek(0)
            return store
        folder = tempfile.gettempdir()
        if size > shutil.disk_usage(folder).free:
            raise DriftcalError(
                f"twra needs {size / 2**30:.1f} GB for {self.users:,} users by {self.items:,} "
                f"items, more than is free in {folder}. Point TMPDIR at a larger disk, raise the "
                "re-ranker's memory_mb, or add min_item_interactions to prepare"
            )
        return tempfile.TemporaryFile()

    def _read(self, at: int, shape: tuple[int, int], dtype: Any) -> np.ndarray:
        out = np.empty(shape, dtype)
        self.store.seek(at)
        self.store.readinto(out)
        return out

    def finish(self) -> np.ndarray:
        with self.store:
            log.info("twra: backward ranks")
            step = max(1, STRIP_CELLS // self.users)
            for first in range(0, self.items, step):
                self._rank_strip(first, min(step, self.items - first))
            log.info("twra: aggregating")
            # Whole-number weights make equal aggregates exactly equal.
            ratios = [Fraction(v.options.weight).limit_denominator(10**9) for v in self.variants]
            weights = np.array([(r.denominator - r.numerator, r.numerator) for r in ratios])
            for users, scores_at, order_at in self.blocks:
                ranks = self._read(scores_at, (self.items, len(users)), self._rank_dtype)
                order = self._read(order_at, (len(users), self.items), self.order_dtype)
                chosen = np.ascontiguousarray(self.lists[:, users])
                _aggregate(order, _transposed(ranks), weights, chosen)
                self.lists[:, users] = chosen
        return self.lists

    @property
    def _rank_dtype(self) -> np.dtype:
        return np.dtype(f"u{self.dtype.itemsize}")

    def _rank_strip(self, first: int, count: int) -> None:
        starts = [b.scores_at + first * len(b.users) * self.dtype.itemsize for b in self.blocks]
        sizes = [len(block.users) for block in self.blocks]
        pieces = [
            self._read(at, (count, n), self.dtype) for at, n in zip(starts, sizes, strict=True)
        ]
        ranks = doubled_ranks(np.concatenate(pieces, axis=1))
        for at, piece in zip(starts, np.split(ranks, np.cumsum(sizes)[:-1], axis=1), strict=True):
            self.store.seek(at)
            self.store.write(np.ascontiguousarray(piece, self._rank_dtype))


def _transposed(block: np.ndarray) -> np.ndarray:
    return _transpose(block.view(f"u{block.itemsize}")).view(block.dtype)


@kernel
def _transpose(block: np.ndarray) -> np.ndarray:
    rows, columns = block.shape
    out = np.empty((columns, rows), block.dtype)
    for first in range(0, rows, 32):
        for column in range(columns):
            for row in range(np.uint64(first), np.uint64(min(first + 32, rows))):
                out[column, row] = block[row, column]
    return out


@kernel
def _aggregate(
    order: np.ndarray, ranks: np.ndarray, weights: np.ndarray, chosen: np.ndarray
) -> None:
    """Walk each user's items in forward order, until no later one can enter the list."""
    k = chosen.shape[2]
    best = np.empty(k, np.int64)
    for row in range(len(order)):
        for sweep in range(len(weights)):
            forward, backward = weights[sweep, 0], weights[sweep, 1]
            size, worst = 0, np.iinfo(np.int64).max
            for position in range(order.shape[1]):
                item = order[row, position]
                rank = np.int64(ranks[row, item])
                ahead = forward * 2 * (position + 1)
                if rank == 0 or ahead + 2 * backward >= worst:
                    break
                value = ahead + backward * rank
                if value < worst:
                    size = min(size + 1, k)
                    place = size - 1
                    while place > 0 and best[place - 1] > value:
                        best[place] = best[place - 1]
                        chosen[sweep, row, place] = chosen[sweep, row, place - 1]
                        place -= 1
                    best[place] = value
                    chosen[sweep, row, place] = item
                    if size == k:
                        worst = best[k - 1]
