"""Products of sparse matrices."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.simd import LANES, aligned_zeros, filled, load, padded, store
from driftcal.compute.sparse import row_sizes, with_values

_STRIP = 4 * LANES
# About how many dense multiply-adds BLAS does in the time of one scattered one.
_BLAS_ADVANTAGE = 25


def sparse_product(left: csr_array, rows: np.ndarray, right: csr_array) -> np.ndarray:
    """`left[rows] @ right`, dense, in `right`'s precision."""
    out = np.zeros((len(rows), right.shape[1]), right.dtype)
    values = left.data.astype(right.dtype, copy=False)
    _scatter(rows, left.indptr, left.indices, values, right.indptr, right.indices, right.data, out)
    return out


def thin_product(left: csr_array, right: csr_array) -> csr_array:
    """`left @ right` in one pass, where SciPy takes two. A row's columns come in no order."""
    steps = with_values(left, np.ones(left.nnz)) @ row_sizes(right)
    most = int(steps.clip(max=right.shape[1]).sum())
    starts = np.zeros(left.shape[0] + 1, np.int32 if most < 2**31 else np.int64)
    columns, values = np.empty(most + 1, np.int32), np.empty(most, right.dtype)
    factors = (
        (
            one.indptr.astype(np.int64, copy=False),
            one.indices.astype(np.int32, copy=False),
            one.data.astype(right.dtype, copy=False),
        )
        for one in (left, right)
    )
    _multiply(*(part for one in factors for part in one), right.shape[1], starts, columns, values)
    kept = slice(starts[-1])
    return csr_array((values[kept], columns[kept], starts), (left.shape[0], right.shape[1]))


def gram(left: csr_array, right: csr_array) -> np.ndarray:
    """`left.T @ right`, dense, by BLAS where the matrices are full enough for it to win."""
    users, items = right.shape
    scattered = np.square(row_sizes(right), dtype=np.float64).sum()
    if users * items**2 > _BLAS_ADVANTAGE * scattered:
        return sparse_product(left.T.tocsr(), np.arange(items), right)
    out = np.zeros((items, items), right.dtype)
    for start in range(0, users, 2048):
        block = right[start : start + 2048].toarray()
        out += (block if left is right else left[start : start + 2048].toarray()).T @ block
    return out


class Strips:
    """A dense matrix stored as narrow column strips, so that one strip stays in the CPU's cache.

    Its column j stands for column `columns[j]` of `width`; the others are zero.
    """

    def __init__(self, matrix: np.ndarray, columns: np.ndarray, width: int, dtype: type) -> None:
        self.columns, self.width = columns, width
        count = padded(len(columns), _STRIP) // _STRIP
        self.strips = aligned_zeros((count, len(matrix), _STRIP), dtype)
        for strip in range(count):
            part = matrix[:, strip * _STRIP : (strip + 1) * _STRIP]
            self.strips[strip, :, : part.shape[1]] = part

    def product(self, left: csr_array, rows: np.ndarray) -> np.ndarray:
        """`left[rows] @ self`. A row's result does not depend on the other rows of the block."""
        out = np.zeros((len(rows), self.width), self.strips.dtype)
        values = left.data.astype(out.dtype, copy=False)
        _gather(rows, left.indptr, left.indices, values, self.strips, self.columns, out)
        return out


@kernel
def _scatter(
    rows: np.ndarray,
    starts: np.ndarray,
    middles: np.ndarray,
    values: np.ndarray,
    right_starts: np.ndarray,
    right_columns: np.ndarray,
    right_values: np.ndarray,
    out: np.ndarray,
) -> None:
    for place in range(len(rows)):
        target = out[place]
        for entry in range(starts[rows[place]], starts[rows[place] + 1]):
            middle, value = middles[entry], values[entry]
            # Unsigned positions spare Numba's handling of negative ones.
            for other in range(
                np.uint64(right_starts[middle]), np.uint64(right_starts[middle + 1])
            ):
                target[np.uint32(right_columns[other])] += value * right_values[other]


@kernel
def _multiply(
    starts: np.ndarray,
    middles: np.ndarray,
    values: np.ndarray,
    right_starts: np.ndarray,
    right_columns: np.ndarray,
    right_values: np.ndarray,
    width: int,
    out_starts: np.ndarray,
    out_columns: np.ndarray,
    out_values: np.ndarray,
) -> None:
    sums, is_reached, size = (
        np.zeros(width, out_values.dtype),
        np.zeros(width, np.uint8),
        np.uint64(0),
    )
    for row in range(len(starts) - 1):
        first = size
        for entry in range(starts[row], starts[row + 1]):
            middle, value = middles[entry], values[entry]
            for other in range(
                np.uint64(right_starts[middle]), np.uint64(right_starts[middle + 1])
            ):
                column = np.uint32(right_columns[other])
                out_columns[size] = column
                size += np.uint64(is_reached[column] == 0)
                is_reached[column] = 1
                sums[column] += value * right_values[other]
        for place in range(first, size):
            column = np.uint32(out_columns[place])
            out_values[place], sums[column], is_reached[column] = sums[column], 0, 0
        out_starts[row + 1] = size


@kernel
def _gather(
    rows: np.ndarray,
    starts: np.ndarray,
    middles: np.ndarray,
    values: np.ndarray,
    strips: np.ndarray,
    columns: np.ndarray,
    out: np.ndarray,
) -> None:
    sums = np.empty(_STRIP, out.dtype)
    for strip in range(len(strips)):
        origin = strip * strips.shape[1] * _STRIP
        targets = columns[strip * _STRIP : (strip + 1) * _STRIP]
        for place in range(len(rows)):
            a = b = c = d = filled(strips, 0)
            for entry in range(np.uint64(starts[rows[place]]), np.uint64(starts[rows[place] + 1])):
                at, value = origin + middles[entry] * _STRIP, values[entry]
                a = a + load(strips, at) * value
                b = b + load(strips, at + LANES) * value
                c = c + load(strips, at + 2 * LANES) * value
                d = d + load(strips, at + 3 * LANES) * value
            store(sums, 0, a)
            store(sums, LANES, b)
            store(sums, 2 * LANES, c)
            store(sums, 3 * LANES, d)
            for lane in range(len(targets)):
                out[place, np.uint64(targets[lane])] = sums[lane]
