"""Picking the best of a short list of candidates inside a kernel."""

import numpy as np

from driftcal.compute.jit import inline


@inline
def keep_best(items: np.ndarray, values: np.ndarray, size: int, count: int) -> int:
    """Move the `count` best of the first `size` to the front, in no order, and say how many.

    Of equal values the lower item wins, so the result does not depend on their order.
    """
    low, high = 0, size - 1
    while count < size and low < high:
        middle = (low + high) // 2
        pivot, pivot_item = values[middle], items[middle]
        values[middle], items[middle] = values[high], items[high]
        split = low
        for place in range(np.uint64(low), np.uint64(high)):
            value, item = values[place], items[place]
            # Swapping either way spares a branch that the CPU could not predict.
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
def sort_best_first(items: np.ndarray, values: np.ndarray, size: int) -> None:
    """Shell's sort of the first `size`, in the order of `keep_best`."""
    for gap in (301, 57, 23, 10, 4, 1):
        for start in range(gap, size):
            value, item, place = values[start], items[start], start
            while place >= gap and (
                value > values[place - gap]
                or (value == values[place - gap] and item < items[place - gap])
            ):
                values[place], items[place] = values[place - gap], items[place - gap]
                place -= gap
            values[place], items[place] = value, item
