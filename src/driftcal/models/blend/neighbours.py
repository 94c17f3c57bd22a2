"""For each item, the items that its users also had: at any time, or close to it in their order."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.selection import keep_best

NEIGHBOURS = 100


def neighbours(
    starts: np.ndarray, items: np.ndarray, weights: np.ndarray, by_gap: np.ndarray, shape: int
) -> csr_array:
    """Items by items: the chance that a step through a user leads from one to the other.

    `items` are each user's in time order, and `by_gap` weighs a step by how many places it goes
    back or ahead, with no gap in its middle. A row keeps the steps that most exceed chance.
    """
    order = np.argsort(items, kind="stable")
    item_starts = np.searchsorted(items[order], np.arange(shape + 1))
    users = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    rarity = (5 + np.bincount(items, weights, shape)) ** -0.5
    found = np.zeros((shape, NEIGHBOURS), np.int32)
    chances = np.zeros((shape, NEIGHBOURS), np.float32)
    _walk(starts, items, weights, by_gap, users, order, item_starts, rarity, found, chances)
    kept = chances > 0
    row_starts = np.append(0, np.cumsum(kept.sum(axis=1))).astype(np.int32)
    return csr_array((chances[kept], found[kept], row_starts), shape=(shape, shape))


@kernel
def _walk(
    starts: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    by_gap: np.ndarray,
    users: np.ndarray,
    order: np.ndarray,
    item_starts: np.ndarray,
    rarity: np.ndarray,
    found: np.ndarray,
    chances: np.ndarray,
) -> None:
    reach, sums = len(by_gap) // 2, np.zeros(len(found))
    touched, ranked = np.empty(len(found) + 1, np.int32), np.empty(len(found))
    cumulated = np.append(0.0, np.cumsum(by_gap))
    for item in range(len(found)):
        size, total = 0, 1.0  # One step that leads nowhere makes a rare item's chances cautious.
        for entry in order[item_starts[item] : item_starts[item + 1]]:
            first = max(starts[users[entry]], entry - reach)
            end = min(starts[users[entry] + 1], entry + reach + 1)
            spread = cumulated[end - entry + reach] - cumulated[first - entry + reach]
            total += weights[entry]
            step = weights[entry] / (1 + spread)
            for other in range(np.uint64(first), np.uint64(end)):
                target = np.uint32(items[other])
                touched[size] = target
                added = step * by_gap[np.uint64(np.int64(other) - entry + reach)]
                size += (sums[target] == 0) & (added > 0)
                sums[target] += added
        shortlist = touched[:size].copy()
        for place in range(size):
            ranked[place] = sums[shortlist[place]] * rarity[shortlist[place]]
        for place in range(keep_best(shortlist, ranked, size, found.shape[1])):
            found[item, place] = shortlist[place]
            chances[item, place] = sums[shortlist[place]] / total
        for place in range(size):
            sums[touched[place]] = 0
