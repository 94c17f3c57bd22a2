"""Rows as plain arrays, repeats included. Users, items and events are numbers."""

from typing import NamedTuple

import numpy as np


class SortedRows(NamedTuple):
    """A value for each row, sorted by user, item and time. Times are microseconds."""

    user: np.ndarray
    item: np.ndarray
    time: np.ndarray
    #: Each row's place among the log's names of events, if it has an event column.
    event: np.ndarray | None = None

    def take(self, kept: np.ndarray) -> "SortedRows":
        """Return the rows that a mask or an array of positions picks."""
        event = None if self.event is None else self.event[kept]
        return SortedRows(self.user[kept], self.item[kept], self.time[kept], event)

    def has_event(self, codes: list[int]) -> np.ndarray:
        """Return whether each row is one of these events."""
        assert self.event is not None
        return np.isin(self.event, codes)


def is_last_of_pair(user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Return whether each row is the last of its user and item, for rows sorted by those two."""
    is_last = np.ones(len(user), bool)
    is_last[:-1] = (user[:-1] != user[1:]) | (item[:-1] != item[1:])
    return is_last


def is_first_of_pair(user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Return whether each row is the first of its user and item."""
    # A first row follows a last one. The very first wraps round to the very last, which is one.
    return np.roll(is_last_of_pair(user, item), 1)
