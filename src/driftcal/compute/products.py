"""Products of sparse matrices.

In a kernel, `inner` is a column of the left matrix and so a row of the right one. Positions are
cast to unsigned integers, which spares Numba's check for negative ones.
"""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.simd import LANES, aligned_zeros, filled, load, padded, store
from driftcal.compute.sparse import (
    CsrArrays,
    csr_arrays,
    item_to_item_paths,
    row_sizes,
    with_values,
)

#: The columns in a strip: four vectors, whose sums stay in registers.
_STRIP_WIDTH = 4 * LANES
#: About how many dense multiply-adds BLAS does in the time of one scattered one.
_BLAS_ADVANTAGE = 25
#: For BLAS, so many rows are made dense at a time.
_DENSE_ROWS = 2048


def dense_product(left: csr_array, rows: np.ndarray, right: csr_array) -> np.ndarray:
    """Return `left[rows] @ right` as a dense array, in `right`'s precision."""
    out = np.zeros((len(rows), right.shape[1]), right.dtype)
    _multiply_to_dense(
        rows, _uncopied_arrays(left, right.dtype), _uncopied_arrays(right, right.dtype), out
    )
    return out


def sparse_product(left: csr_array, right: csr_array) -> csr_array:
    """Return the sparse `left @ right` in one pass, where SciPy takes two. Columns are unsorted."""
    row_count, column_count = left.shape[0], right.shape[1]
    terms_per_row = with_values(left, np.ones(left.nnz)) @ row_sizes(right)
    max_entries = int(terms_per_row.clip(max=column_count).sum())
    out = CsrArrays(
        indptr=np.zeros(row_count + 1, np.int32 if max_entries < 2**31 else np.int64),
        indices=np.empty(max_entries + 1, np.int32),  # The kernel writes one ahead.
        data=np.empty(max_entries, right.dtype),
    )
    _multiply_to_sparse(
        csr_arrays(left, right.dtype), csr_arrays(right, right.dtype), column_count, out
    )
    entries = out.indptr[-1]
    return csr_array(
        (out.data[:entries], out.indices[:entries], out.indptr), (row_count, column_count)
    )


def gram(left: csr_array, right: csr_array) -> np.ndarray:
    """Return `left.T @ right` as a dense array, by BLAS if they are full enough for it to win."""
    users, items = right.shape
    dense_operations = users * items**2
    sparse_operations = item_to_item_paths(right)
    if dense_operations > _BLAS_ADVANTAGE * sparse_operations:
        return dense_product(left.T.tocsr(), np.arange(items), right)
    out = np.zeros((items, items), right.dtype)
    for start in range(0, users, _DENSE_ROWS):
        rows = slice(start, start + _DENSE_ROWS)
        right_rows = right[rows].toarray()
        left_rows = right_rows if left is right else left[rows].toarray()
        out += left_rows.T @ right_rows
    return out


class Strips:
    """A dense matrix stored as narrow column strips, so that one strip stays in the CPU's cache.

    It stands for a matrix of `width` columns, of which `matrix` gives `columns`. The rest are zero.
    """

    def __init__(self, matrix: np.ndarray, columns: np.ndarray, width: int, dtype: type) -> None:
        self.columns, self.width = columns, width
        strip_count = padded(len(columns), _STRIP_WIDTH) // _STRIP_WIDTH
        self.strips = aligned_zeros((strip_count, len(matrix), _STRIP_WIDTH), dtype)
        for strip in range(strip_count):
            part = matrix[:, strip * _STRIP_WIDTH : (strip + 1) * _STRIP_WIDTH]
            self.strips[strip, :, : part.shape[1]] = part

    def matrix(self) -> np.ndarray:
        """Return the matrix that the strips were made from, in their precision."""
        return np.hstack(list(self.strips))[:, : len(self.columns)]

    def product(self, left: csr_array, rows: np.ndarray) -> np.ndarray:
        """Return `left[rows] @ self`. A row's result does not depend on the other rows."""
        out = np.zeros((len(rows), self.width), self.strips.dtype)
        _multiply_by_strips(rows, _uncopied_arrays(left, out.dtype), self.strips, self.columns, out)
        return out


def _uncopied_arrays(matrix: csr_array, dtype: np.dtype) -> CsrArrays:
    """Unlike `csr_arrays`, copy no positions, since each block of rows would copy them again."""
    return CsrArrays(matrix.indptr, matrix.indices, matrix.data.astype(dtype, copy=False))


@kernel
def _multiply_to_dense(
    rows: np.ndarray, left: CsrArrays, right: CsrArrays, out: np.ndarray
) -> None:
    for out_row in range(len(rows)):
        row, sums = rows[out_row], out[out_row]
        for entry in range(left.indptr[row], left.indptr[row + 1]):
            inner, value = left.indices[entry], left.data[entry]
            first, end = np.uint64(right.indptr[inner]), np.uint64(right.indptr[inner + 1])
            for right_entry in range(first, end):
                sums[np.uint32(right.indices[right_entry])] += value * right.data[right_entry]


@kernel
def _multiply_to_sparse(
    left: CsrArrays, right: CsrArrays, column_count: int, out: CsrArrays
) -> None:
    """Sum each row in a dense array, and then move out the columns that it has reached."""
    sums = np.zeros(column_count, out.data.dtype)
    is_reached = np.zeros(column_count, np.bool_)
    size = np.uint64(0)
    for row in range(len(left.indptr) - 1):
        row_start = size
        for entry in range(left.indptr[row], left.indptr[row + 1]):
            inner, value = left.indices[entry], left.data[entry]
            for right_entry in range(right.indptr[inner], right.indptr[inner + 1]):
                column = right.indices[right_entry]
                # Writing first, and counting only a new column, spares an unpredictable branch.
                out.indices[size] = column
                size += np.uint64(not is_reached[column])
                is_reached[column] = True
                sums[column] += value * right.data[right_entry]
        for out_entry in range(row_start, size):
            column = np.uint32(out.indices[out_entry])
            out.data[out_entry] = sums[column]
            sums[column], is_reached[column] = 0, False
        out.indptr[row + 1] = size


@kernel
def _multiply_by_strips(
    rows: np.ndarray, left: CsrArrays, strips: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    sums = np.empty(_STRIP_WIDTH, out.dtype)
    for strip in range(len(strips)):
        strip_start = strip * strips.shape[1] * _STRIP_WIDTH
        strip_columns = columns[strip * _STRIP_WIDTH : (strip + 1) * _STRIP_WIDTH]
        for out_row in range(len(rows)):
            row = rows[out_row]
            sum0 = sum1 = sum2 = sum3 = filled(strips, 0)
            for entry in range(np.uint64(left.indptr[row]), np.uint64(left.indptr[row + 1])):
                inner, value = left.indices[entry], left.data[entry]
                position = strip_start + inner * _STRIP_WIDTH
                sum0 = sum0 + load(strips, position) * value
                sum1 = sum1 + load(strips, position + LANES) * value
                sum2 = sum2 + load(strips, position + 2 * LANES) * value
                sum3 = sum3 + load(strips, position + 3 * LANES) * value
            store(sums, 0, sum0)
            store(sums, LANES, sum1)
            store(sums, 2 * LANES, sum2)
            store(sums, 3 * LANES, sum3)
            for index in range(len(strip_columns)):
                out[out_row, np.uint64(strip_columns[index])] = sums[index]
