"""The distinct pairs of user and item among some rows."""

from typing import NamedTuple

import numpy as np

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
        # The rows are sorted by user, item and time, so those of one pair lie together.
        is_first = np.ones(len(past.user), bool)
        is_first[1:] = (past.user[1:] != past.user[:-1]) | (past.item[1:] != past.item[:-1])
        first = np.flatnonzero(is_first)
        last = np.append(first[1:], len(is_first)) - 1
        return cls(past.user[first], past.item[first], past.time[first], past.time[last], first)
