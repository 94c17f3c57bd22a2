"""The best columns of each row of a block of scores."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import inline, kernel
from driftcal.compute.simd import (
    LANES,
    at_least,
    bit_count,
    filled,
    load,
    lowest_bit,
    maximum,
    padded,
    store,
    total,
)
from driftcal.errors import DivergedError

NO_ITEM = -1


def top_k(scores: np.ndarray, k: int, tie_rank: np.ndarray) -> np.ndarray:
    """Each row's `k` best columns, best first, padded with NO_ITEM.

    Of equal scores the lower `tie_rank` wins. A score of minus infinity is never chosen.
    """
    chosen = np.full((len(scores), k), NO_ITEM, np.int32)
    if not _select(scores, tie_rank, chosen, padded(2 * k)):
        raise DivergedError("the model's scores are not numbers")
    return chosen


def mask(scores: np.ndarray, rows: np.ndarray, seen: csr_array) -> None:
    """Set the scores of seen items to minus infinity. `rows` gives the block's users."""
    _mask(scores, rows, seen.indptr, seen.indices)


@kernel
def _mask(scores: np.ndarray, rows: np.ndarray, starts: np.ndarray, columns: np.ndarray) -> None:
    for place in range(len(rows)):
        for entry in range(starts[rows[place]], starts[rows[place] + 1]):
            scores[place, np.uint32(columns[entry])] = -np.inf


@inline
def _floor(scores: np.ndarray, start: int, k: int, peaks: np.ndarray) -> float:
    """A lower bound on a row's k-th best score: the k-th best of the maxima of disjoint groups.

    It leaves little more than k scores to sort. It is NaN if the row holds one.
    """
    width, groups = scores.shape[1], len(peaks)
    whole = width - width % LANES
    check = zero = filled(scores, 0)
    for group in range(0, groups, LANES):
        peak = filled(scores, -np.inf)
        for column in range(group, whole, groups):
            values = load(scores, start + column)
            peak = maximum(values, peak)
            check = check + maximum(zero, values)  # Infinities of both signs would sum to NaN.
        store(peaks, group, peak)
    if np.isnan(total(check)):
        return np.nan
    floor = -np.inf
    for group in range(groups):
        reached = 0
        for other in range(0, groups, LANES):
            reached += bit_count(at_least(load(peaks, other), peaks[group]))
        floor = max(floor, peaks[group] if reached >= k else -np.inf)
    return floor


@kernel
def _select(scores: np.ndarray, tie_rank: np.ndarray, chosen: np.ndarray, groups: int) -> bool:
    width, k = scores.shape[1], chosen.shape[1]
    whole = width - width % LANES
    peaks = np.empty(groups, scores.dtype)
    best = np.empty(k, scores.dtype)
    shortlist = np.empty(width + 1, np.uint32)
    for row in range(len(scores)):
        floor = _floor(scores, row * width, k, peaks)
        if np.isnan(floor):
            return False
        count = 0
        for first in range(0, whole, LANES):
            bits = at_least(load(scores, row * width + first), floor)
            # The first lane is taken without a branch: a second one in the same vector is rare.
            shortlist[count] = first + lowest_bit(bits)
            count += bits != 0
            bits &= bits - 1
            while bits:
                shortlist[count] = first + lowest_bit(bits)
                count += 1
                bits &= bits - 1
        for column in range(whole, width):
            if np.isnan(scores[row, column]):
                return False
            shortlist[count] = column
            count += scores[row, column] >= floor
        size = 0
        for entry in range(count):
            column = shortlist[entry]
            score = scores[row, column]
            if score == -np.inf:
                continue
            place = size
            while place > 0 and (
                score > best[place - 1]
                or (
                    score == best[place - 1] and tie_rank[column] < tie_rank[chosen[row, place - 1]]
                )
            ):
                if place < k:
                    best[place] = best[place - 1]
                    chosen[row, place] = chosen[row, place - 1]
                place -= 1
            if place < k:
                best[place] = score
                chosen[row, place] = column
                size = min(size + 1, k)
    return True
