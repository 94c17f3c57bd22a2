"""The best columns of rows that list a few scores each, and share the scores of all the rest."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import inline, kernel
from driftcal.compute.selection import keep_best, sort_best_first
from driftcal.compute.sparse import row_sizes
from driftcal.compute.top_k import NO_ITEM
from driftcal.errors import DivergedError


def sparse_top_k(
    listed: csr_array,
    rests: np.ndarray,
    rest_of_row: np.ndarray,
    hidden: csr_array,
    k: int,
    tie_rank: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """What `top_k` gives for the dense rows, and those scores, padded with minus infinity.

    A row's other scores are those of `rests[rest_of_row[row]]`. The work follows the listed and
    hidden entries, whatever the number of columns.
    """
    if np.isnan(listed.data).any() or np.isnan(rests).any():
        raise DivergedError("the model's scores are not numbers")
    by_tie_rank = np.empty_like(tie_rank)
    by_tie_rank[tie_rank] = np.arange(len(tie_rank))
    # A row passes over no more of the rest than it lists or hides.
    reach = min(len(tie_rank), k + int((row_sizes(listed) + row_sizes(hidden)).max(initial=0)))
    orders = np.array([by_tie_rank[_leading(rest[by_tie_rank], reach)] for rest in rests])
    chosen = np.full((listed.shape[0], k), NO_ITEM, np.int32)
    scores = np.full(chosen.shape, -np.inf)
    _merge(
        *(one.astype(np.int64) for one in (listed.indptr, hidden.indptr)),
        *(one.astype(np.int32, copy=False) for one in (listed.indices, hidden.indices)),
        listed.data,
        rests.astype(np.float64, copy=False),
        orders,
        rest_of_row.astype(np.int64),
        tie_rank,
        by_tie_rank,
        chosen,
        scores,
    )
    return chosen, scores


def _leading(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` highest, best first, and in their own order where they tie."""
    least = np.sort(scores)[-count]
    above = np.flatnonzero(scores > least)
    above = above[np.argsort(-scores[above], kind="stable")]
    return np.append(above, np.flatnonzero(scores == least)[: count - len(above)])


@inline
def _worst(ranks: np.ndarray, values: np.ndarray, size: int) -> tuple[float, int]:
    value, rank = np.inf, -1
    for place in range(size):
        if values[place] < value or (values[place] == value and ranks[place] > rank):
            value, rank = values[place], ranks[place]
    return value, rank


@kernel
def _merge(
    starts: np.ndarray,
    hidden_starts: np.ndarray,
    columns: np.ndarray,
    hidden_columns: np.ndarray,
    values: np.ndarray,
    rests: np.ndarray,
    orders: np.ndarray,
    rest_of_row: np.ndarray,
    tie_rank: np.ndarray,
    by_tie_rank: np.ndarray,
    chosen: np.ndarray,
    scores: np.ndarray,
) -> None:
    width, k = len(tie_rank), chosen.shape[1]
    used_by = np.full(width, -1, np.int64)
    ranks, best = np.empty(3 * k, np.int32), np.empty(3 * k)
    for row in range(len(chosen)):
        for entry in range(hidden_starts[row], hidden_starts[row + 1]):
            used_by[hidden_columns[entry]] = row
        size, floor, floor_rank = 0, -np.inf, -1
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            value = values[entry]
            if value < floor:
                continue
            column = np.uint32(columns[entry])
            if (value > floor or tie_rank[column] < floor_rank) and used_by[column] != row:
                ranks[size], best[size] = tie_rank[column], value
                size += 1
                if size == len(best):  # From here on, few scores beat the k-th best so far.
                    size = keep_best(ranks, best, size, k)
                    floor, floor_rank = _worst(ranks, best, size)
        size = keep_best(ranks, best, size, k)
        sort_best_first(ranks, best, size)
        rest, order, own, other = rests[rest_of_row[row]], orders[rest_of_row[row]], 0, 0
        if size < k or best[k - 1] <= rest[order[0]]:
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                used_by[np.uint32(columns[entry])] = row
        for place in range(k):
            while other < len(order) and used_by[order[other]] == row:
                other += 1
            score = rest[order[other]] if other < len(order) else -np.inf
            if own < size and (
                best[own] > score or (best[own] == score and ranks[own] < tie_rank[order[other]])
            ):
                chosen[row, place], scores[row, place] = by_tie_rank[ranks[own]], best[own]
                own += 1
            elif score > -np.inf:
                chosen[row, place], scores[row, place] = order[other], score
                other += 1
