"""For each item, the items that its users also had: at any time, or close to it in their order."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.selection import keep_best
from driftcal.compute.simd import lowest_bit, prefetch

NEIGHBOURS = 100
_AHEAD = 12


class Trails:
    """Each user's items, the oldest first, and for each item where it lies on them."""

    def __init__(self, pairs: csr_array, age: np.ndarray) -> None:
        self.in_time = _oldest_first(pairs.indptr, age)
        self.items = pairs.indices[self.in_time].astype(np.int32, copy=False)
        starts, places = pairs.indptr.astype(np.int32), np.arange(pairs.nnz, dtype=np.int32)
        by_item = csr_array((places, self.items, starts), pairs.shape).tocsc()
        self.item_starts, self.places = by_item.indptr.astype(np.int32), by_item.data
        self.firsts, self.ends = starts[by_item.indices], starts[1:][by_item.indices]

    def neighbours(self, weights: np.ndarray, by_gap: np.ndarray) -> csr_array:
        """Items by items: the chance that a step through a user leads from one to the other.

        `weights` are the pairs'. `by_gap` weighs a step by how many places it goes back or ahead,
        with no gap in its middle. A row keeps the steps that most exceed chance.
        """
        count, weights = len(self.item_starts) - 1, weights[self.in_time]
        rarity = (5 + np.bincount(self.items, weights, count)) ** -0.5
        found = np.zeros((count, NEIGHBOURS), np.int32)
        chances = np.zeros((count, NEIGHBOURS), np.float32)
        visits = self.item_starts, self.places, self.firsts, self.ends, weights[self.places]
        _walk(self.items, *visits, by_gap, rarity, found, chances)
        kept = chances > 0
        row_starts = np.append(0, np.cumsum(kept.sum(axis=1))).astype(np.int32)
        return csr_array((chances[kept], found[kept], row_starts), shape=(count, count))


@kernel
def _oldest_first(starts: np.ndarray, age: np.ndarray) -> np.ndarray:
    order = np.empty(len(age), np.int32)
    for user in range(len(starts) - 1):
        first, end = starts[user], starts[user + 1]
        order[first:end] = first + np.argsort(-age[first:end], kind="mergesort")
    return order


@kernel
def _walk(
    items: np.ndarray,
    item_starts: np.ndarray,
    places: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
    by_gap: np.ndarray,
    rarity: np.ndarray,
    found: np.ndarray,
    chances: np.ndarray,
) -> None:
    reach, sums, wanted = len(by_gap) // 2, np.zeros(len(found)), found.shape[1]
    shortlist, ranked = np.empty(4 * wanted, np.int32), np.empty(4 * wanted)
    touched, cumulated = np.empty(len(found), np.uint32), np.append(0.0, np.cumsum(by_gap))
    # A bit for each item that was reached, and one for each word of those that has any.
    groups = np.zeros(len(found) // 512 + 1, np.int64)
    bits, words = np.zeros(8 * len(groups), np.int64), groups.view(np.uint8)
    for item in range(len(found)):
        total = 1.0  # One step that leads nowhere makes a rare item's chances cautious.
        for visit in range(item_starts[item], item_starts[item + 1]):
            soon = min(visit + _AHEAD, len(places) - 1)
            prefetch(items, max(firsts[soon], places[soon] - reach))
            prefetch(items, places[soon])
            prefetch(items, min(ends[soon] - 1, places[soon] + reach))
            entry = places[visit]
            first, end = max(firsts[visit], entry - reach), min(ends[visit], entry + reach + 1)
            spread = cumulated[end - entry + reach] - cumulated[first - entry + reach]
            total += weights[visit]
            step = weights[visit] / (1 + spread)
            for other in range(np.uint64(first), np.uint64(end)):
                target = np.uint32(items[other])
                sums[target] += step * by_gap[np.uint64(np.int64(other) - entry + reach)]
                bits[np.uint32(target >> 6)] |= 1 << (target & 63)
                words[np.uint32(target >> 6)] = 1
        reached = 0
        for group, flags in enumerate(groups):
            for word in range(8 * group, 8 * group + 8 * (flags != 0)):
                left, bits[word], words[word] = bits[word], 0, 0
                while left:
                    touched[reached], left = 64 * word + lowest_bit(left), left & (left - 1)
                    reached += 1
        size, floor = 0, 0.0
        for target in touched[:reached]:
            worth = sums[target] * rarity[target]
            if worth > floor:
                shortlist[size], ranked[size] = target, worth
                size += 1
                if size == len(shortlist):
                    keep_best(shortlist, ranked, size, wanted)
                    size, floor = wanted, ranked[:wanted].min()
        for place in range(keep_best(shortlist, ranked, size, wanted)):
            found[item, place] = shortlist[place]
            chances[item, place] = sums[shortlist[place]] / total
        for target in touched[:reached]:
            sums[target] = 0
