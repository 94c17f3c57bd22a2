"""The best columns of rows that list a few scores each, and take default scores for the rest.

A row's best listed scores are selected and sorted. They are then merged with the default scores,
which are sorted once for all rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel, subroutine
from driftcal.compute.selection import keep_best, sort_best_first
from driftcal.compute.simd import LANES, at_least, load, lowest_bit
from driftcal.compute.sparse import CsrArrays, csr_arrays, row_sizes
from driftcal.compute.top_k import NO_ITEM
from driftcal.errors import DivergedError


class _Defaults(NamedTuple):
    #: Sets of default scores by columns, and the leading columns of each set, best first.
    scores: np.ndarray
    order: np.ndarray
    set_of_row: np.ndarray


class _Buffer(NamedTuple):
    """A row's best listed entries so far. A tie rank stands for its column, and so breaks ties."""

    tie_ranks: np.ndarray
    scores: np.ndarray


def sparse_top_k(
    listed: csr_array,
    defaults: np.ndarray,
    default_of_row: np.ndarray,
    hidden: csr_array,
    k: int,
    tie_rank: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `top_k` gives for the dense rows, and those scores, padded with minus infinity.

    Where a row lists no score, it has that of `defaults[default_of_row[row]]`. The work follows the
    listed and hidden entries, whatever the number of columns.
    """
    if np.isnan(listed.data).any() or np.isnan(defaults).any():
        raise DivergedError("the model's scores are not numbers")
    by_tie_rank = np.empty_like(tie_rank)
    by_tie_rank[tie_rank] = np.arange(len(tie_rank))
    # A row skips no more default scores than it lists or hides.
    max_skipped = int((row_sizes(listed) + row_sizes(hidden)).max(initial=0))
    depth = min(len(tie_rank), k + max_skipped)
    order = [by_tie_rank[_best_positions(scores[by_tie_rank], depth)] for scores in defaults]

    lists = np.full((listed.shape[0], k), NO_ITEM, np.int32)
    list_scores = np.full(lists.shape, -np.inf)
    _sparse_top_k(
        csr_arrays(listed, listed.dtype),
        csr_arrays(hidden),
        _Defaults(
            scores=defaults.astype(np.float64, copy=False),
            order=np.array(order),
            set_of_row=default_of_row.astype(np.int64),
        ),
        tie_rank,
        by_tie_rank,
        lists,
        list_scores,
    )
    return lists, list_scores


def _best_positions(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the `count` highest, best first, and ascending where they tie."""
    lowest = np.sort(scores)[-count]
    above = np.flatnonzero(scores > lowest)
    above = above[np.argsort(-scores[above], kind="stable")]
    return np.append(above, np.flatnonzero(scores == lowest)[: count - len(above)])


@kernel
def _sparse_top_k(
    listed: CsrArrays,
    hidden: CsrArrays,
    defaults: _Defaults,
    tie_rank: np.ndarray,
    by_tie_rank: np.ndarray,
    lists: np.ndarray,
    list_scores: np.ndarray,
) -> None:
    k = lists.shape[1]
    # By column, the last row that must skip it. Marking by row spares clearing the marks.
    skipped_by = np.full(len(tie_rank), -1, np.int64)
    buffer = _Buffer(np.empty(3 * k, np.int32), np.empty(3 * k))
    for row in range(len(lists)):
        _mark_skipped(hidden, row, skipped_by)
        size = _select_listed(listed, row, k, tie_rank, skipped_by, buffer)

        scores = defaults.scores[defaults.set_of_row[row]]
        order = defaults.order[defaults.set_of_row[row]]
        if size < k or buffer.scores[k - 1] <= scores[order[0]]:  # A default may enter the list.
            _mark_skipped(listed, row, skipped_by)

        next_listed = next_default = 0
        for place in range(k):
            while next_default < len(order) and skipped_by[order[next_default]] == row:
                next_default += 1
            column, score = NO_ITEM, -np.inf
            if next_default < len(order):
                column, score = order[next_default], scores[order[next_default]]
            if next_listed < size and _beats(buffer, next_listed, score, tie_rank[column]):
                lists[row, place] = by_tie_rank[buffer.tie_ranks[next_listed]]
                list_scores[row, place] = buffer.scores[next_listed]
                next_listed += 1
            elif score > -np.inf:
                lists[row, place], list_scores[row, place] = column, score
                next_default += 1


@subroutine
def _mark_skipped(matrix: CsrArrays, row: int, skipped_by: np.ndarray) -> None:
    for entry in range(matrix.indptr[row], matrix.indptr[row + 1]):
        skipped_by[matrix.indices[entry]] = row


@subroutine
def _select_listed(
    listed: CsrArrays,
    row: int,
    k: int,
    tie_rank: np.ndarray,
    skipped_by: np.ndarray,
    buffer: _Buffer,
) -> int:
    """Put the row's k best listed entries in the buffer, best first, and return their number."""
    size = 0
    score_to_beat, tie_rank_to_beat = -np.inf, -1
    end = np.int64(listed.indptr[row + 1])
    for first in range(np.int64(listed.indptr[row]), end, LANES):
        lanes = _entries_reaching(listed.data, first, end, score_to_beat)
        while lanes:
            entry = np.uint64(first + lowest_bit(lanes))
            lanes &= lanes - 1  # This clears the lowest bit.
            score, column = listed.data[entry], listed.indices[entry]
            is_tie_won = score == score_to_beat and tie_rank[column] < tie_rank_to_beat
            if (score > score_to_beat or is_tie_won) and skipped_by[column] != row:
                buffer.tie_ranks[size], buffer.scores[size] = tie_rank[column], score
                size += 1
                if size == len(buffer.scores):  # From here on, few beat the k-th best so far.
                    size = keep_best(buffer.tie_ranks, buffer.scores, size, k)
                    score_to_beat, tie_rank_to_beat = _worst(buffer, size)
    # Sorting is quick if a model lists its best scores first, and selecting would shuffle them.
    if size > 2 * k:
        size = keep_best(buffer.tie_ranks, buffer.scores, size, k)
    sort_best_first(buffer.tie_ranks, buffer.scores, size)
    return min(size, k)


@subroutine
def _entries_reaching(scores: np.ndarray, first: int, end: int, threshold: float) -> int:
    """Return a bit for each entry of one vector that may reach the threshold."""
    if first + LANES > end:
        return (1 << (end - first)) - 1
    return at_least(load(scores, first), threshold)


@subroutine
def _worst(buffer: _Buffer, size: int) -> tuple[float, int]:
    """Return the score and the tie rank of the worst of the first `size` entries."""
    score, tie_rank = np.inf, -1
    for index in range(size):
        if not _beats(buffer, index, score, tie_rank):
            score, tie_rank = buffer.scores[index], buffer.tie_ranks[index]
    return score, tie_rank


@subroutine
def _beats(buffer: _Buffer, index: int, score: float, tie_rank: int) -> bool:
    """Return whether an entry of the buffer ranks above a column with that score and tie rank."""
    if buffer.scores[index] == score:
        return buffer.tie_ranks[index] < tie_rank
    return buffer.scores[index] > score
