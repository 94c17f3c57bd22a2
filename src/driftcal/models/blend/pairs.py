"""The distinct pairs of user and item among some rows."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.protocols.samples.rows import is_last_of_pair
from driftcal.protocols.tasks.past import Past


class Pairs(NamedTuple):
    """Each field has a value for each pair. They are sorted by user and item."""

    user: np.ndarray
    item: np.ndarray
    #: The times of the pair's first and last row.
    first_time: np.ndarray
    last_time: np.ndarray
    #: Where its rows start in the `Past`.
    first_row: np.ndarray

    @classmethod
    def of(cls, past: Past) -> "Pairs":
        last = np.flatnonzero(is_last_of_pair(past.user, past.item))
        first = np.append(0, last[:-1] + 1)
        return cls(past.user[first], past.item[first], past.time[first], past.time[last], first)

    def matrix(self, item_count: int) -> csr_array:
        """Return users by items, which is true for each pair."""
        shape = int(self.user[-1]) + 1, item_count
        return from_sorted(self.user, self.item, shape, np.ones(len(self.user), bool))
