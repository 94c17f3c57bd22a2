"""The best columns of each row of a block of scores.

A row takes three steps, of which the first two run on vectors: find a threshold that at least k
scores reach, list the columns that reach it, and sort those few.
"""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel, subroutine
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

#: Fills the end of a list that has too few items.
NO_ITEM = -1


def top_k(scores: np.ndarray, k: int, tie_rank: np.ndarray) -> np.ndarray:
    """Return each row's `k` best columns, best first, padded with NO_ITEM.

    Of equal scores the lower `tie_rank` wins. A score of minus infinity is never chosen.
    """
    lists = np.full((len(scores), k), NO_ITEM, np.int32)
    are_numbers = _top_k(scores, tie_rank, padded(2 * k), lists)
    if not are_numbers:
        raise DivergedError("the model's scores are not numbers")
    return lists


def mask(scores: np.ndarray, rows: np.ndarray, seen: csr_array) -> None:
    """Set the scores of seen items to minus infinity. `rows` gives the block's users."""
    _mask(scores, rows, seen.indptr, seen.indices)


@kernel
def _mask(scores: np.ndarray, users: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> None:
    for row in range(len(users)):
        for entry in range(indptr[users[row]], indptr[users[row] + 1]):
            scores[row, np.uint32(indices[entry])] = -np.inf


@kernel
def _top_k(scores: np.ndarray, tie_rank: np.ndarray, group_count: int, lists: np.ndarray) -> bool:
    """Write each row's best columns to `lists`. Return False as soon as a score is NaN."""
    k = lists.shape[1]
    group_maxima = np.empty(group_count, scores.dtype)
    shortlist = np.empty(scores.shape[1] + 1, np.uint32)
    best_scores = np.empty(k, scores.dtype)
    for row in range(len(scores)):
        threshold = _threshold(scores[row], k, group_maxima)
        if np.isnan(threshold):
            return False
        count = _columns_reaching(scores[row], threshold, shortlist)
        _sort_best(scores[row], shortlist[:count], tie_rank, lists[row], best_scores)
    return True


@subroutine
def _threshold(scores: np.ndarray, k: int, group_maxima: np.ndarray) -> float:
    """Return a lower bound on the k-th best score, or NaN if a score is NaN.

    It is the k-th best of the maxima of disjoint groups of columns, which little more than k scores
    reach.
    """
    group_count = len(group_maxima)
    vectors_end = len(scores) - len(scores) % LANES
    nan_check = zero = filled(scores, 0)
    for group in range(0, group_count, LANES):
        maxima = filled(scores, -np.inf)
        for column in range(group, vectors_end, group_count):
            values = load(scores, column)
            maxima = maximum(values, maxima)
            # Without the clip, infinities of both signs would sum to NaN.
            nan_check = nan_check + maximum(zero, values)
        store(group_maxima, group, maxima)
    if np.isnan(total(nan_check)):
        return np.nan
    for column in range(vectors_end, len(scores)):
        if np.isnan(scores[column]):
            return np.nan
    return _kth_largest(group_maxima, k)


@subroutine
def _kth_largest(values: np.ndarray, k: int) -> float:
    """Return the largest value that at least k reach. The values fill whole vectors."""
    largest = -np.inf
    for index in range(len(values)):
        reaching = 0
        for first in range(0, len(values), LANES):
            reaching += bit_count(at_least(load(values, first), values[index]))
        largest = max(largest, values[index] if reaching >= k else -np.inf)
    return largest


@subroutine
def _columns_reaching(scores: np.ndarray, threshold: float, shortlist: np.ndarray) -> int:
    """Write the columns with at least that score to `shortlist`, and return their number.

    A column is written first and counted only if it belongs, which spares an unpredictable branch.
    """
    vectors_end = len(scores) - len(scores) % LANES
    count = 0
    for first in range(0, vectors_end, LANES):
        lanes = at_least(load(scores, first), threshold)
        shortlist[count] = first + lowest_bit(lanes)
        count += 1 if lanes else 0
        lanes &= lanes - 1  # This clears the lowest bit. A second one in a vector is rare.
        while lanes:
            shortlist[count] = first + lowest_bit(lanes)
            count += 1
            lanes &= lanes - 1
    for column in range(vectors_end, len(scores)):
        shortlist[count] = column
        count += 1 if scores[column] >= threshold else 0
    return count


@subroutine
def _sort_best(
    scores: np.ndarray,
    columns: np.ndarray,
    tie_rank: np.ndarray,
    chosen: np.ndarray,
    best_scores: np.ndarray,
) -> None:
    """Write the best of `columns` to `chosen`, by an insertion sort that keeps only k."""
    k, size = len(chosen), 0
    for column in columns:
        score = scores[column]
        if score == -np.inf:
            continue
        place = size
        while place > 0 and (
            score > best_scores[place - 1]
            or (score == best_scores[place - 1] and tie_rank[column] < tie_rank[chosen[place - 1]])
        ):
            if place < k:
                chosen[place], best_scores[place] = chosen[place - 1], best_scores[place - 1]
            place -= 1
        if place < k:
            chosen[place], best_scores[place] = column, score
            size = min(size + 1, k)
