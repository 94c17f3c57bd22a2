"""Every row before a cut-off, repeats included, with its exact age."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array


@dataclass
class Past:
    """Rows are sorted by user, item and time."""

    user: np.ndarray
    item: np.ndarray
    #: In microseconds.
    time: np.ndarray
    #: 1 is the window before the cut-off.
    window: np.ndarray
    #: A period's length in windows, and in microseconds.
    horizon: int
    period: float
    allows_repeats: bool

    def rows(self, kept: np.ndarray) -> "Past":
        columns = ("user", "item", "time", "window")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    def earlier(self, periods: int) -> "Past":
        """As it was so many periods ago."""
        past = self.rows(self.window > periods * self.horizon)
        return replace(past, window=past.window - periods * self.horizon)

    @property
    def age(self) -> np.ndarray:
        """In periods, back from the last row."""
        return (self.time.max() - self.time) / self.period

    def fingerprint(self, categories: csr_array | None) -> bytes:
        digest = hashlib.sha256()
        tags = () if categories is None else (categories.indptr, categories.indices)
        for column in (self.user, self.item, self.time, *tags):
            digest.update(np.ascontiguousarray(column).data)
        return digest.digest()
