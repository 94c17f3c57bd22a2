"""Users' embeddings times all items', which is most of what validation costs.

BLAS repacks the item table for every block of users, and the OpenBLAS in NumPy's wheels does not
use AVX-512 on every CPU that has it. Here the table is packed once, in strips of items, and the
tile of sums is as large as the CPU's registers hold.
"""

from typing import Any

import numpy as np

from driftcal.compute.jit import inline, kernel
from driftcal.compute.simd import (
    HAS_WIDE_VECTORS,
    LANES,
    aligned_zeros,
    filled,
    load,
    padded,
    store,
)

#: The items in a strip on a CPU with AVX-512. On others, a strip is one vector.
_WIDE_STRIP = 4 * LANES

#: A value for each item of a wide strip.
_FourVectors = tuple[Any, Any, Any, Any]


class Dots:
    """`Dots(items)(users)` is `users @ items.T`, for embeddings in float32."""

    def __init__(self, items: np.ndarray) -> None:
        self.items = items
        if HAS_WIDE_VECTORS:
            strip_width, self.multiply = _WIDE_STRIP, _multiply_wide
        else:
            strip_width, self.multiply = LANES, _multiply_narrow
        #: Strips by factors by items, or None if the items do not fill one strip.
        self.strips = None
        if len(items) >= strip_width:
            strip_count = padded(len(items), strip_width) // strip_width
            self.strips = aligned_zeros((strip_count, items.shape[1], strip_width))
            _pack(items, self.strips)

    def __call__(self, users: np.ndarray) -> np.ndarray:
        if self.strips is None:
            return users @ self.items.T
        out = np.empty((len(users), len(self.items)), np.float32)
        self.multiply(users, self.strips, out)
        return out


@kernel
def _pack(items: np.ndarray, strips: np.ndarray) -> None:
    """Copy the items into the strips. The last overlaps the one before, so that all are full."""
    width = strips.shape[2]
    for strip in range(len(strips)):
        part = items[min(strip * width, len(items) - width) :]
        for factor in range(items.shape[1]):
            for item in range(width):
                strips[strip, factor, item] = part[item, factor]


@inline
def _multiply_add(sums: _FourVectors, items: _FourVectors, value: float) -> _FourVectors:
    return (
        sums[0] + items[0] * value,
        sums[1] + items[1] * value,
        sums[2] + items[2] * value,
        sums[3] + items[3] * value,
    )


@inline
def _store_four(out: np.ndarray, position: int, sums: _FourVectors) -> None:
    store(out, position, sums[0])
    store(out, position + LANES, sums[1])
    store(out, position + 2 * LANES, sums[2])
    store(out, position + 3 * LANES, sums[3])


@kernel
def _multiply_wide(users: np.ndarray, strips: np.ndarray, out: np.ndarray) -> None:
    """Take four users by one strip at a time, which makes sixteen sums that stay in registers."""
    factor_count, item_count = users.shape[1], out.shape[1]
    last = len(users) - 1  # It fills up the last group of users.
    zero = filled(strips, 0)
    for strip in range(len(strips)):
        column = min(strip * _WIDE_STRIP, item_count - _WIDE_STRIP)
        for row in range(0, len(users), 4):
            rows = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
            sums0 = sums1 = sums2 = sums3 = (zero, zero, zero, zero)
            for factor in range(factor_count):
                position = (strip * factor_count + factor) * _WIDE_STRIP
                items = (
                    load(strips, position),
                    load(strips, position + LANES),
                    load(strips, position + 2 * LANES),
                    load(strips, position + 3 * LANES),
                )
                sums0 = _multiply_add(sums0, items, users[rows[0], factor])
                sums1 = _multiply_add(sums1, items, users[rows[1], factor])
                sums2 = _multiply_add(sums2, items, users[rows[2], factor])
                sums3 = _multiply_add(sums3, items, users[rows[3], factor])
            _store_four(out, rows[0] * item_count + column, sums0)
            _store_four(out, rows[1] * item_count + column, sums1)
            _store_four(out, rows[2] * item_count + column, sums2)
            _store_four(out, rows[3] * item_count + column, sums3)


@kernel
def _multiply_narrow(users: np.ndarray, strips: np.ndarray, out: np.ndarray) -> None:
    """Take six users by one strip at a time, which fills twelve of AVX2's sixteen registers."""
    factor_count, item_count = users.shape[1], out.shape[1]
    last = len(users) - 1  # It fills up the last group of users.
    for row in range(0, len(users), 6):
        rows = (
            row,
            min(row + 1, last),
            min(row + 2, last),
            min(row + 3, last),
            min(row + 4, last),
            min(row + 5, last),
        )
        for strip in range(len(strips)):
            sums0 = sums1 = sums2 = sums3 = sums4 = sums5 = filled(strips, 0)
            for factor in range(factor_count):
                items = load(strips, (strip * factor_count + factor) * LANES)
                sums0 = sums0 + items * users[rows[0], factor]
                sums1 = sums1 + items * users[rows[1], factor]
                sums2 = sums2 + items * users[rows[2], factor]
                sums3 = sums3 + items * users[rows[3], factor]
                sums4 = sums4 + items * users[rows[4], factor]
                sums5 = sums5 + items * users[rows[5], factor]
            column = min(strip * LANES, item_count - LANES)
            store(out, rows[0] * item_count + column, sums0)
            store(out, rows[1] * item_count + column, sums1)
            store(out, rows[2] * item_count + column, sums2)
            store(out, rows[3] * item_count + column, sums3)
            store(out, rows[4] * item_count + column, sums4)
            store(out, rows[5] * item_count + column, sums5)
