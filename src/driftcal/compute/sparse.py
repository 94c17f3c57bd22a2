"""Building and reading CSR matrices."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, load_npz, save_npz

from driftcal.files import atomic


def from_sorted(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], values: np.ndarray | None = None
) -> csr_array:
    """A matrix from distinct pairs that are sorted by row, then column."""
    starts = np.searchsorted(rows, np.arange(shape[0] + 1, dtype=rows.dtype)).astype(np.int32)
    data = np.ones(len(rows)) if values is None else values
    return csr_array((data, columns.astype(np.int32, copy=False), starts), shape=shape)


def row_sizes(matrix: csr_array) -> np.ndarray:
    return np.diff(matrix.indptr)


def entry_rows(matrix: csr_array) -> np.ndarray:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), row_sizes(matrix))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def normalised(matrix: csr_array) -> csr_array:
    """Each row divided by its sum. Empty rows stay empty."""
    return with_values(matrix, matrix.data / matrix.sum(axis=1)[entry_rows(matrix)])


def save(path: Path, matrix: csr_array) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        save_npz(file, matrix)


def load(path: Path | None) -> csr_array | None:
    return load_npz(path) if path else None
