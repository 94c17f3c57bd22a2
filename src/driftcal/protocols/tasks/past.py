"""Every row before a cut-off, repeats included, with its exact age."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array


@dataclass
class Past:
    """The first four fields have a value for each row. Rows are sorted by user, item and time."""

    user: np.ndarray
    item: np.ndarray
    #: In microseconds.
    time: np.ndarray
    #: 1 is the window before the cut-off.
    window: np.ndarray
    #: A period's length in windows.
    horizon: int
    period_microseconds: float
    #: Whether a list may hold an item that its user has had.
    allows_repeats: bool

    def rows(self, kept: np.ndarray) -> "Past":
        """Return the rows that a mask or an array of positions picks."""
        user, item = self.user[kept], self.item[kept]
        return replace(self, user=user, item=item, time=self.time[kept], window=self.window[kept])

    def earlier(self, periods: int) -> "Past":
        """Return the past as it was so many periods ago."""
        past = self.rows(self.window > periods * self.horizon)
        return replace(past, window=past.window - periods * self.horizon)

    def fingerprint(self, categories: csr_array | None) -> bytes:
        """Return a hash of the rows and the categories, by which a model can cache what it fits."""
        arrays = [self.user, self.item, self.time]
        if categories is not None:
            arrays += [categories.indptr, categories.indices]
        digest = hashlib.sha256()
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        return digest.digest()


def is_last_of_pair(user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Return whether each row is the last of its user and item, for rows sorted by those two."""
    is_last = np.ones(len(user), bool)
    is_last[:-1] = (user[:-1] != user[1:]) | (item[:-1] != item[1:])
    return is_last
