"""Building and reading CSR matrices."""

from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, load_npz, save_npz

from driftcal.files import atomic


class CsrArrays(NamedTuple):
    """A CSR matrix in a form that Numba kernels take, under SciPy's names.

    A row's entries are `range(indptr[row], indptr[row + 1])`. `indices` has each entry's column.
    """

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray


def csr_arrays(matrix: csr_array, dtype: DTypeLike = np.float64) -> CsrArrays:
    """Return the matrix's arrays in fixed types, so that a kernel is compiled only once.

    Positions are unsigned, which spares Numba's check for negative ones.
    """
    return CsrArrays(
        indptr=matrix.indptr.astype(np.uint64),
        indices=matrix.indices.astype(np.int32, copy=False).view(np.uint32),
        data=matrix.data.astype(dtype, copy=False),
    )


def from_sorted(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], values: np.ndarray | None = None
) -> csr_array:
    """Return a matrix from distinct pairs, sorted by row and then column. Values default to 1."""
    indptr = np.searchsorted(rows, np.arange(shape[0] + 1, dtype=rows.dtype)).astype(np.int32)
    data = np.ones(len(rows)) if values is None else values
    return csr_array((data, columns.astype(np.int32, copy=False), indptr), shape=shape)


def from_padded(
    columns: np.ndarray, values: np.ndarray, is_kept: np.ndarray, width: int
) -> csr_array:
    """Return a matrix from rows of columns and of their values, less those that are not kept."""
    indptr = np.append(0, np.cumsum(is_kept.sum(axis=1))).astype(np.int32)
    return csr_array((values[is_kept], columns[is_kept], indptr), shape=(len(columns), width))


def row_sizes(matrix: csr_array) -> np.ndarray:
    """Return the number of stored values in each row."""
    return np.diff(matrix.indptr)


def item_to_item_paths(matrix: csr_array) -> float:
    """Return the number of ways from an item through a user to an item, as in `Shape.paths`."""
    return float(np.square(row_sizes(matrix), dtype=np.float64).sum())


def rows_of(matrix: csr_array, rows: np.ndarray) -> csr_array:
    """Return `matrix[rows]`, which is the matrix itself if those are all its rows in order."""
    if len(rows) == matrix.shape[0] and (rows == np.arange(len(rows))).all():
        return matrix
    return matrix[rows]


def entry_rows(matrix: csr_array) -> np.ndarray:
    """Return the row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), row_sizes(matrix))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """Return a matrix with other values in the same places. It shares the index arrays."""
    other = copy(matrix)  # Unlike the constructor, this does not check those arrays again.
    other.data = values
    return other


@lru_cache(8)
def empty(shape: tuple[int, int]) -> csr_array:
    """Return a matrix with no entries. Callers share it, so they must not change it."""
    return csr_array(shape, dtype=bool)


def or_empty_column(matrix: csr_array | None, rows: int) -> csr_array:
    """Return the matrix or, for None, one empty column. Kernels then need no case for that."""
    return empty((rows, 1)) if matrix is None else matrix


def normalised(matrix: csr_array) -> csr_array:
    """Return the matrix with each row divided by its sum. Empty rows stay empty."""
    return with_values(matrix, matrix.data / matrix.sum(axis=1)[entry_rows(matrix)])


def save(path: Path, matrix: csr_array) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        save_npz(file, matrix)


def load(path: Path | None) -> csr_array | None:
    """Return the saved matrix, or None if there is no path."""
    return load_npz(path) if path else None
