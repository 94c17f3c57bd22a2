"""Random steps from item to item, through the sequences of the users who had both.

A step from an item first picks one of its users, by the weight of their pair. It then picks another
item of that user's sequence, by a weight for the gap between the two. At both stages, a weight of 1
goes to a step that leads nowhere, so that little evidence gives only small probabilities.
tests/models/blend/test_signals.py has the same in plain NumPy.

Indices are cast to unsigned types in the innermost loops, which spares Numba's check for negative
ones.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import inline, kernel
from driftcal.compute.selection import keep_best
from driftcal.compute.simd import lowest_bit, prefetch
from driftcal.compute.sparse import from_padded

#: Each item keeps its steps to at most so many others.
MAX_NEIGHBOURS = 100
#: Neighbours are chosen by probability over the root of popularity, to which this is added.
_EXTRA_USERS = 5
#: The sequence of the occurrence so far ahead is fetched from memory while this one is read.
_PREFETCH_DISTANCE = 12


class Occurrences(NamedTuple):
    """For each item, where it occurs in the users' sequences."""

    #: Where each item's occurrences start in the arrays below.
    starts: np.ndarray
    #: An occurrence's place in `Sequences.items`, and the bounds of its user's sequence there.
    places: np.ndarray
    sequence_starts: np.ndarray
    sequence_ends: np.ndarray


class Sequences(NamedTuple):
    """Each user's items from the oldest to the newest, with all users laid end to end."""

    items: np.ndarray
    #: The number of the pair at each place.
    pairs: np.ndarray
    occurrences: Occurrences

    @classmethod
    def of(cls, pairs: csr_array, pair_age: np.ndarray) -> "Sequences":
        order = _oldest_first(pairs.indptr, pair_age)
        items = pairs.indices[order].astype(np.int32, copy=False)
        user_starts, places = pairs.indptr.astype(np.int32), np.arange(pairs.nnz, dtype=np.int32)
        by_item = csr_array((places, items, user_starts), pairs.shape).tocsc()
        occurrences = Occurrences(
            starts=by_item.indptr.astype(np.int32),
            places=by_item.data,
            sequence_starts=user_starts[by_item.indices],
            sequence_ends=user_starts[1:][by_item.indices],
        )
        return cls(items, order, occurrences)

    def transitions(self, pair_weights: np.ndarray, gap_weights: np.ndarray) -> csr_array:
        """Return items by items: the probability of a step to each of an item's neighbours.

        `gap_weights` runs from the longest step back to the longest step ahead, so that the gap of
        zero is in its middle.
        """
        item_count, weights = len(self.occurrences.starts) - 1, pair_weights[self.pairs]
        popularity_discount = (_EXTRA_USERS + np.bincount(self.items, weights, item_count)) ** -0.5
        neighbours = np.zeros((item_count, MAX_NEIGHBOURS), np.int32)
        probabilities = np.zeros((item_count, MAX_NEIGHBOURS), np.float32)
        occurrence_weights = weights[self.occurrences.places]
        _find_neighbours(
            self, occurrence_weights, gap_weights, popularity_discount, neighbours, probabilities
        )
        return from_padded(neighbours, probabilities, probabilities > 0, width=item_count)


class _ItemSet(NamedTuple):
    """A set of items that can be listed in order without going through the whole catalogue."""

    #: A bit for each item, in words of 64.
    words: np.ndarray
    #: A byte for each word that says whether it has any item, and those bytes in groups of 8.
    is_word_used: np.ndarray
    groups: np.ndarray


@kernel
def _oldest_first(user_starts: np.ndarray, pair_age: np.ndarray) -> np.ndarray:
    """Return the numbers of the pairs, with each user's sorted from the oldest to the newest."""
    order = np.empty(len(pair_age), np.int32)
    for user in range(len(user_starts) - 1):
        first, end = user_starts[user], user_starts[user + 1]
        order[first:end] = first + np.argsort(-pair_age[first:end], kind="mergesort")
    return order


@kernel
def _find_neighbours(
    sequences: Sequences,
    weights: np.ndarray,
    gap_weights: np.ndarray,
    popularity_discount: np.ndarray,
    neighbours: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """Fill each item's row of `neighbours` and `probabilities`. `weights` are the occurrences'."""
    item_count, wanted = neighbours.shape
    cumulative = np.append(0.0, np.cumsum(gap_weights))
    sums = np.zeros(item_count)
    reached, targets = _empty_set(item_count), np.empty(item_count, np.uint32)
    best, values = np.empty(4 * wanted, np.int32), np.empty(4 * wanted)
    for item in range(item_count):
        total = _sum_steps(sequences, item, weights, gap_weights, cumulative, sums, reached)
        target_count = _pop_all(reached, targets)
        best_count = _choose_best(
            targets[:target_count], sums, popularity_discount, wanted, best, values
        )
        for place in range(best_count):
            neighbours[item, place] = best[place]
            probabilities[item, place] = sums[best[place]] / total
        for target in targets[:target_count]:
            sums[target] = 0


@inline
def _sum_steps(
    sequences: Sequences,
    item: int,
    weights: np.ndarray,
    gap_weights: np.ndarray,
    cumulative: np.ndarray,
    sums: np.ndarray,
    reached: _ItemSet,
) -> float:
    """Add the weight of each step from `item` to its target's sum, and return the item's weight."""
    items, occurrences, reach = sequences.items, sequences.occurrences, len(gap_weights) // 2
    total = 1.0
    for occurrence in range(occurrences.starts[item], occurrences.starts[item + 1]):
        _prefetch_sequence(items, occurrences, occurrence + _PREFETCH_DISTANCE, reach)
        place = occurrences.places[occurrence]
        first = max(occurrences.sequence_starts[occurrence], place - reach)
        end = min(occurrences.sequence_ends[occurrence], place + reach + 1)
        gap_total = cumulative[end - place + reach] - cumulative[first - place + reach]
        weight = weights[occurrence] / (1 + gap_total)
        total += weights[occurrence]
        for other in range(np.uint64(first), np.uint64(end)):
            target, gap = np.uint32(items[other]), np.int64(other) - place
            sums[target] += weight * gap_weights[np.uint64(gap + reach)]
            _add(reached, target)
    return total


@inline
def _prefetch_sequence(
    items: np.ndarray, occurrences: Occurrences, occurrence: int, reach: int
) -> None:
    """Ask the CPU for the start, the middle and the end of what a later occurrence will read."""
    occurrence = min(occurrence, len(occurrences.places) - 1)
    place = occurrences.places[occurrence]
    prefetch(items, max(occurrences.sequence_starts[occurrence], place - reach))
    prefetch(items, place)
    prefetch(items, min(occurrences.sequence_ends[occurrence] - 1, place + reach))


@inline
def _choose_best(
    targets: np.ndarray,
    sums: np.ndarray,
    popularity_discount: np.ndarray,
    wanted: int,
    best: np.ndarray,
    values: np.ndarray,
) -> int:
    """Put the `wanted` targets of the highest discounted sum first in `best`. Return how many.

    Whenever `best` is full it is cut back to those, and the lowest of them then bars most targets.
    """
    size, threshold = 0, 0.0
    for target in targets:
        value = sums[target] * popularity_discount[target]
        if value > threshold:
            best[size], values[size] = target, value
            size += 1
            if size == len(best):
                size = keep_best(best, values, size, wanted)
                threshold = values[:size].min()
    return keep_best(best, values, size, wanted)


@inline
def _empty_set(item_count: int) -> _ItemSet:
    groups = np.zeros(item_count // (8 * 64) + 1, np.int64)
    return _ItemSet(np.zeros(8 * len(groups), np.int64), groups.view(np.uint8), groups)


@inline
def _add(item_set: _ItemSet, item: np.uint32) -> None:
    word = np.uint32(item >> 6)
    item_set.words[word] |= 1 << (item & 63)
    item_set.is_word_used[word] = 1


@inline
def _pop_all(item_set: _ItemSet, items: np.ndarray) -> int:
    """Move the set's items to the start of `items`, in ascending order, and return how many."""
    count = 0
    for group in range(len(item_set.groups)):
        if item_set.groups[group] == 0:
            continue
        item_set.groups[group] = 0
        for word in range(8 * group, 8 * group + 8):
            bits = item_set.words[word]
            item_set.words[word] = 0
            while bits:
                items[count] = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                count += 1
    return count
