"""Two-way rank aggregation (Dong et al. 2019), exact, in three passes over blocks.

A list is ordered by (1 − weight) · forward rank + weight · backward rank. The forward rank is the
item's place among the user's items, and the backward rank the user's place among the item's users.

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
from numpy.typing import DTypeLike

from driftcal.compute.jit import kernel, subroutine
from driftcal.compute.top_k import NO_ITEM
from driftcal.config.base import Count, Settings, Share
from driftcal.errors import DriftcalError
from driftcal.models.blocks import Block
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.base import Reranker, Sweep
from driftcal.rerankers.ranks import doubled_ranks, forward_order

log = logging.getLogger(__name__)

BYTES_PER_MB = 2**20
#: A strip of items has about so many scores, which bounds the memory of the second pass.
STRIP_CELLS = 1 << 22
#: The usual bytes in the store for a user and an item: a float32 score and a uint16 position.
_BYTES_PER_CELL = 6
#: A block is transposed so many rows at a time, which then stay in the CPU's cache.
_TILE_ROWS = 32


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
        return float(min(self.options.memory_mb * BYTES_PER_MB, _BYTES_PER_CELL * users * items))

    @classmethod
    def sweep(cls, rerankers: Sequence[Reranker], context: BlindContext) -> Sweep:
        return TWRASweep(rerankers, context)


class _StoredBlock(NamedTuple):
    users: np.ndarray
    #: Where its items by users start in the store. They are scores, and later backward ranks.
    by_item_offset: int
    #: Where its forward order starts, which is users by places.
    order_offset: int


class TWRASweep(Sweep):
    """`add_block` is the first pass, and `finish` makes the other two."""

    def __init__(self, rerankers: Sequence[Reranker], context: BlindContext) -> None:
        super().__init__(rerankers, context)
        self.blocks: list[_StoredBlock] = []
        self.user_count, self.item_count = context.shape

    def add_block(self, block: Block) -> None:
        scores = self._comparable_scores(block)
        order = forward_order(scores, self.context.task.training.tie_rank)
        if not self.blocks:
            self.score_dtype, self.order_dtype = scores.dtype, order.dtype
            self.rank_dtype = np.dtype(f"u{scores.itemsize}")  # A rank takes its score's place.
            cells = self.user_count * self.item_count
            self.store = self._open_store(cells * (scores.itemsize + order.itemsize))
        by_item_offset = self.store.tell()
        self.store.write(_transposed(scores.astype(self.score_dtype, copy=False)))
        order_offset = self.store.tell()
        self.store.write(order)
        self.blocks.append(_StoredBlock(block.users, by_item_offset, order_offset))

    def finish(self) -> np.ndarray:
        with self.store:
            log.info("twra: backward ranks")
            strip_size = max(1, STRIP_CELLS // self.user_count)
            for first_item in range(0, self.item_count, strip_size):
                self._rank_strip(first_item, min(strip_size, self.item_count - first_item))
            log.info("twra: aggregating")
            weights = np.array(
                [_whole_weights(reranker.options.weight) for reranker in self.rerankers]
            )
            for block in self.blocks:
                self.lists[:, block.users] = self._aggregate_block(block, weights)
        return self.lists

    def _comparable_scores(self, block: Block) -> np.ndarray:
        """Return the block's scores, with zeros for the users who had nothing to train on.

        Those have the items' popularity, which is on another scale and would head every ranking.
        """
        scores = block.scores
        is_absent = self.context.task.training.is_absent[block.users]
        if is_absent.any():
            scores = scores.copy()
            scores[is_absent] = np.where(scores[is_absent] == -np.inf, -np.inf, 0)
        return scores

    def _rank_strip(self, first_item: int, item_count: int) -> None:
        """Overwrite all users' scores for these items with their doubled backward ranks."""
        offsets, scores = [], []
        for block in self.blocks:
            bytes_per_item = len(block.users) * self.score_dtype.itemsize
            offset = block.by_item_offset + first_item * bytes_per_item
            offsets.append(offset)
            scores.append(self._read(offset, (item_count, len(block.users)), self.score_dtype))
        ranks = doubled_ranks(np.concatenate(scores, axis=1))
        block_ends = np.cumsum([len(block.users) for block in self.blocks])
        for offset, of_block in zip(offsets, np.split(ranks, block_ends[:-1], axis=1), strict=True):
            self.store.seek(offset)
            self.store.write(np.ascontiguousarray(of_block, self.rank_dtype))

    def _aggregate_block(self, block: _StoredBlock, weights: np.ndarray) -> np.ndarray:
        """Return the block's lists, as settings by users by k."""
        user_count, item_count = len(block.users), self.item_count
        backward = self._read(block.by_item_offset, (item_count, user_count), self.rank_dtype)
        order = self._read(block.order_offset, (user_count, item_count), self.order_dtype)
        lists = np.full((len(weights), user_count, self.context.k), NO_ITEM, np.int32)
        _aggregate(order, _transposed(backward), weights, lists)
        return lists

    def _open_store(self, size: int) -> Any:
        """Return a binary file for `size` bytes, which is in memory if they fit the budget."""
        if size <= min(reranker.options.memory_mb for reranker in self.rerankers) * BYTES_PER_MB:
            store = io.BytesIO()
            store.seek(size - 1)
            store.write(b"\0")  # Growing it bit by bit would copy it again and again.
            store.seek(0)
            return store
        folder = tempfile.gettempdir()
        if size > shutil.disk_usage(folder).free:
            raise DriftcalError(
                f"twra needs {size / 2**30:.1f} GB for {self.user_count:,} users by "
                f"{self.item_count:,} items, more than is free in {folder}. Point TMPDIR at a "
                "larger disk, raise the re-ranker's memory_mb, or add min_item_interactions to "
                "prepare"
            )
        return tempfile.TemporaryFile()

    def _read(self, offset: int, shape: tuple[int, int], dtype: DTypeLike) -> np.ndarray:
        array = np.empty(shape, dtype)
        self.store.seek(offset)
        self.store.readinto(array)
        return array


def _whole_weights(weight: float) -> tuple[int, int]:
    """Return whole numbers in the ratio of 1 − weight to weight, so that ties are exact."""
    fraction = Fraction(weight).limit_denominator(10**9)
    return fraction.denominator - fraction.numerator, fraction.numerator


def _transposed(matrix: np.ndarray) -> np.ndarray:
    """Return a contiguous transpose. Scores and ranks of one width share a compiled kernel."""
    return _transpose(matrix.view(f"u{matrix.itemsize}")).view(matrix.dtype)


@kernel
def _transpose(matrix: np.ndarray) -> np.ndarray:
    rows, columns = matrix.shape
    out = np.empty((columns, rows), matrix.dtype)
    for first in range(0, rows, _TILE_ROWS):
        for column in range(columns):
            for row in range(np.uint64(first), np.uint64(min(first + _TILE_ROWS, rows))):
                out[column, row] = matrix[row, column]
    return out


@kernel
def _aggregate(
    order: np.ndarray, backward_ranks: np.ndarray, weights: np.ndarray, lists: np.ndarray
) -> None:
    """Write each user's list for each pair of weights. Ranks are doubled throughout."""
    aggregates = np.empty(lists.shape[2], np.int64)
    for row in range(len(order)):
        for setting in range(len(weights)):
            forward_weight, backward_weight = weights[setting, 0], weights[setting, 1]
            _choose_list(
                order[row],
                backward_ranks[row],
                forward_weight,
                backward_weight,
                lists[setting, row],
                aggregates,
            )


@subroutine
def _choose_list(
    order: np.ndarray,
    backward_ranks: np.ndarray,
    forward_weight: int,
    backward_weight: int,
    chosen: np.ndarray,
    aggregates: np.ndarray,
) -> None:
    """Walk one user's items in forward order, until no later one can enter the list."""
    k, size = len(chosen), 0
    to_beat = np.iinfo(np.int64).max
    for position in range(len(order)):
        item = order[position]
        backward_rank = np.int64(backward_ranks[item])
        forward_part = forward_weight * 2 * (position + 1)
        if backward_rank == 0:  # The item is hidden, and so are all after it.
            break
        if forward_part + backward_weight * 2 >= to_beat:  # Even a first rank would not do.
            break
        aggregate = forward_part + backward_weight * backward_rank
        if aggregate < to_beat:
            size = min(size + 1, k)
            _insert(chosen, aggregates, size - 1, item, aggregate)
            if size == k:
                to_beat = aggregates[k - 1]


@subroutine
def _insert(
    chosen: np.ndarray, aggregates: np.ndarray, last: int, item: int, aggregate: int
) -> None:
    """Insert the item after those with no higher aggregate. What is at `last` drops out."""
    place = last
    while place > 0 and aggregates[place - 1] > aggregate:
        aggregates[place] = aggregates[place - 1]
        chosen[place] = chosen[place - 1]
        place -= 1
    chosen[place], aggregates[place] = item, aggregate
