"""Arrays that took long to compute, kept on disk for other jobs and for later runs."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.arrays import Arrays
from driftcal.files import atomic, value_digest, write_arrays


@dataclass(frozen=True)
class ArrayCache:
    """Each value is a file, named by a hash of all that it depends on. So none is ever stale.

    Without a `folder` it keeps nothing.
    """

    #: Every value that is asked for ends up here, whether it was computed or found.
    folder: Path | None = None
    #: A value may also be found in any subfolder of these.
    searched: Sequence[Path] = ()
    #: A hash of what all its values depend on besides their keys, such as the code.
    version: str = ""

    def remembered(self, key: object, compute: Callable[[], Arrays]) -> Arrays:
        """Return the arrays that are kept under the key, or else compute and keep them."""
        arrays = self.get(key)
        if arrays is None:
            arrays = compute()
            self.put(key, arrays)
        return arrays

    def put(self, key: object, arrays: Arrays) -> None:
        if self.folder:
            write_arrays(self.folder / self._file_name(key), arrays)

    def get(self, key: object) -> Arrays | None:
        """Return the arrays under a key that JSON can hold, or None if no whole file has them.

        A file that is found in another folder is linked into this one.
        """
        for path in self._paths(key):
            with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as saved:
                arrays = dict(saved)
                assert self.folder
                link(path, self.folder / path.name)
                return arrays
        return None

    def has(self, key: object) -> bool:
        """Return whether there is a file for the key, without reading it."""
        return any(path.exists() for path in self._paths(key))

    def _paths(self, key: object) -> Iterator[Path]:
        if self.folder:
            name = self._file_name(key)
            yield self.folder / name
            for root in self.searched:
                yield from list(root.glob(f"*/{name}"))

    def _file_name(self, key: object) -> str:
        return f"{value_digest([self.version, key])}.npz"


def link(source: Path, target: Path) -> None:
    """Give the file a second name, which takes no room. A disk without links gets a copy."""
    if target.exists() and target.samefile(source):
        return
    with atomic(target) as partial:
        try:
            os.link(source, partial)
        except OSError:
            shutil.copyfile(source, partial)


def fingerprint(*arrays: np.ndarray | None) -> str:
    """Return a hash of the arrays' types, shapes and values, to stand for them in a key."""
    digest = sha256()
    for array in arrays:
        if array is None:
            digest.update(b"None")
        else:
            digest.update(f"{array.dtype}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def pattern_fingerprint(matrix: csr_array, with_empty_columns: bool) -> str:
    """Return a hash of where the matrix has entries, with or without its empty columns."""
    if with_empty_columns:
        return fingerprint(np.array(matrix.shape), matrix.indptr, matrix.indices)
    _, among_used_columns = np.unique(matrix.indices, return_inverse=True)
    return fingerprint(matrix.indptr, among_used_columns)
