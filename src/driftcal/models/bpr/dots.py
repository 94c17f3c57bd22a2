"""Users' embeddings times all items', which is most of what validation costs.

BLAS repacks the item table for every block of users, and the OpenBLAS in NumPy's wheels does not
use AVX-512 on every CPU that has it. With narrower vectors this kernel would run out of registers,
so there BLAS does the work.
"""

from typing import Any

import numpy as np

from driftcal.compute.jit import inline, kernel
from driftcal.compute.simd import HAS_WIDE_VECTORS, LANES, aligned_zeros, filled, load, store

_STRIP = 4 * LANES


class Dots:
    def __init__(self, items: np.ndarray) -> None:
        self.items, self.strips = items, None
        if HAS_WIDE_VECTORS and len(items) >= _STRIP:
            self.strips = aligned_zeros((-(-len(items) // _STRIP), items.shape[1], _STRIP))
            _pack(items, self.strips)

    def __call__(self, users: np.ndarray) -> np.ndarray:
        if self.strips is None:
            return users @ self.items.T
        out = np.empty((len(users), len(self.items)), np.float32)
        _multiply(users, self.strips, out)
        return out


@kernel
def _pack(items: np.ndarray, strips: np.ndarray) -> None:
    """The last strip overlaps the one before it, so that all are full."""
    for strip in range(len(strips)):
        part = items[min(strip * _STRIP, len(items) - _STRIP) :]
        for factor in range(items.shape[1]):
            for item in range(_STRIP):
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
def _multiply(users: np.ndarray, strips: np.ndarray, out: np.ndarray) -> None:
    """Four users by one strip at a time: sixteen sums that stay in registers."""
    size, width, last = users.shape[1], out.shape[1], len(users) - 1
    zero = filled(strips, 0)
    for strip in range(len(strips)):
        column = min(strip * _STRIP, width - _STRIP)
        for row in range(0, len(users), 4):
            rows = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
            a = b = c = d = (zero, zero, zero, zero)
            for factor in range(size):
                at = (strip * size + factor) * _STRIP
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
