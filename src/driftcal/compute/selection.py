"""Picking the best of a short list of candidates inside a kernel.

Each function takes items and their values as two arrays, of which the first `size` entries count.
Of equal values the lower item is the better, so no result depends on the order of the entries.
"""

import numpy as np

from driftcal.compute.jit import inline

#: Shellsort's gaps, the largest first.
_GAPS = (301, 57, 23, 10, 4, 1)
#: The lower half of a packed entry, which holds its item.
_ITEM_BITS = 2**32 - 1


@inline
def keep_best(items: np.ndarray, values: np.ndarray, size: int, count: int) -> int:
    """Move the `count` best to the front by quickselect, in no order. Return how many there are."""
    low, high = 0, size - 1
    while count < size and low < high:
        middle = (low + high) // 2
        pivot, pivot_item = values[middle], items[middle]
        values[middle], items[middle] = values[high], items[high]
        split = low  # All before it are better than the pivot.
        for place in range(np.uint64(low), np.uint64(high)):
            value, item = values[place], items[place]
            # Swapping either way, and adding the comparison, spare a branch that is unpredictable.
            values[place], items[place] = values[np.uint64(split)], items[np.uint64(split)]
            values[np.uint64(split)], items[np.uint64(split)] = value, item
            split += (value > pivot) | ((value == pivot) & (item < pivot_item))
        values[high], items[high] = values[split], items[split]
        values[split], items[split] = pivot, pivot_item
        if split >= count:
            high = split - 1
        else:
            low = split + 1
    return min(size, count)


@inline
def packed(item: int, value: np.float32) -> np.int64:
    """Return one integer that is the larger for the better entry. The value must not be negative.

    The bits of such a float32 sort as it does.
    """
    return (np.int64(np.float32(value).view(np.int32)) << 32) | (_ITEM_BITS - np.int64(item))


@inline
def keep_best_packed(entries: np.ndarray, size: int, count: int) -> int:
    """Do what `keep_best` does, in half the time. The best are left at the front as plain items."""
    low, high = 0, size - 1
    while count < size and low < high:
        middle = (low + high) // 2
        pivot, entries[middle] = entries[middle], entries[high]
        split = low
        for place in range(np.uint64(low), np.uint64(high)):
            entry = entries[place]
            entries[place] = entries[np.uint64(split)]
            entries[np.uint64(split)] = entry
            split += entry > pivot
        entries[high] = entries[split]
        entries[split] = pivot
        if split >= count:
            high = split - 1
        else:
            low = split + 1
    for place in range(min(size, count)):
        entries[place] = _ITEM_BITS - (entries[place] & _ITEM_BITS)
    return min(size, count)


@inline
def sort_best_first(items: np.ndarray, values: np.ndarray, size: int) -> None:
    """Sort the entries in place, by Shellsort."""
    for gap in _GAPS:
        for start in range(gap, size):
            value, item = values[start], items[start]
            place = start
            while place >= gap and (
                value > values[place - gap]
                or (value == values[place - gap] and item < items[place - gap])
            ):
                values[place], items[place] = values[place - gap], items[place - gap]
                place -= gap
            values[place], items[place] = value, item
