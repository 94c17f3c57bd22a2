"""Users' embeddings times all items', which is most of what validation costs.

BLAS repacks the item table for every block of users, and the OpenBLAS in NumPy's wheels does not
use AVX-512 on every CPU that has it. Here the table is packed once, in strips of items, and the
tile of sums is as large as the CPU's registers hold.
"""

from typing import Any

import numpy as np

from driftcal.compute.jit import inline, kernel
from driftcal.compute.simd import HAS_WIDE_VECTORS, LANES, aligned_zeros, filled, load, store

_WIDE_STRIP = 4 * LANES


class Dots:
    def __init__(self, items: np.ndarray) -> None:
        self.items, self.strips = items, None
        width, self.multiply = (_WIDE_STRIP, _wide) if HAS_WIDE_VECTORS else (LANES, _narrow)
        if len(items) >= width:
            self.strips = aligned_zeros((-(-len(items) // width), items.shape[1], width))
            _pack(items, self.strips)

    def __call__(self, users: np.ndarray) -> np.ndarray:
        if self.strips is None:
            return users @ self.items.T
        out = np.empty((len(users), len(self.items)), np.float32)
        self.multiply(users, self.strips, out)
        return out


@kernel
def _pack(items: np.ndarray, strips: np.ndarray) -> None:
    """The last strip overlaps the one before it, so that all are full."""
    width = strips.shape[2]
    for strip in range(len(strips)):
        part = items[min(strip * width, len(items) - width) :]
        for factor in range(items.shape[1]):
            for item in range(width):
                strips[strip, factor, item] = part[item, factor]


@inline
def _plus(sums: Any, items: Any, value: float) -> Any:
    return (
        sums[0] + items[0] * value,
        sums[1] + items[1] * value,
        sums[2] + items[2] * value,
        sums[3] + items[3] * value,
    )


@inline
def _put(out: np.ndarray, at: int, sums: Any) -> None:
    store(out, at, sums[0])
    store(out, at + LANES, sums[1])
    store(out, at + 2 * LANES, sums[2])
    store(out, at + 3 * LANES, sums[3])


@kernel
def _wide(users: np.ndarray, strips: np.ndarray, out: np.ndarray) -> None:
    """Four users by one strip at a time: sixteen sums that stay in registers."""
    size, width, last = users.shape[1], out.shape[1], len(users) - 1
    zero = filled(strips, 0)
    for strip in range(len(strips)):
        column = min(strip * _WIDE_STRIP, width - _WIDE_STRIP)
        for row in range(0, len(users), 4):
            rows = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
            a = b = c = d = (zero, zero, zero, zero)
            for factor in range(size):
                at = (strip * size + factor) * _WIDE_STRIP
                items = (
                    load(strips, at),
                    load(strips, at + LANES),
                    load(strips, at + 2 * LANES),
                    load(strips, at + 3 * LANES),
                )
                a = _plus(a, items, users[rows[0], factor])
                b = _plus(b, items, users[rows[1], factor])
                c = _plus(c, items, users[rows[2], factor])
                d = _plus(d, items, users[rows[3], factor])
            _put(out, rows[0] * width + column, a)
            _put(out, rows[1] * width + column, b)
            _put(out, rows[2] * width + column, c)
            _put(out, rows[3] * width + column, d)


@kernel
def _narrow(users: np.ndarray, strips: np.ndarray, out: np.ndarray) -> None:
    """Six users by one strip at a time: twelve of AVX2's sixteen registers."""
    size, width, last = users.shape[1], out.shape[1], len(users) - 1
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
            a = b = c = d = e = f = filled(strips, 0)
            for factor in range(size):
                items = load(strips, (strip * size + factor) * LANES)
                a = a + items * users[rows[0], factor]
                b = b + items * users[rows[1], factor]
                c = c + items * users[rows[2], factor]
                d = d + items * users[rows[3], factor]
                e = e + items * users[rows[4], factor]
                f = f + items * users[rows[5], factor]
            column = min(strip * LANES, width - LANES)
            store(out, rows[0] * width + column, a)
            store(out, rows[1] * width + column, b)
            store(out, rows[2] * width + column, c)
            store(out, rows[3] * width + column, d)
            store(out, rows[4] * width + column, e)
            store(out, rows[5] * width + column, f)
