"""The lists of candidates that the signals fill, for a block of users."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import inline, kernel
from driftcal.compute.sorting import descending_order
from driftcal.compute.top_k import NO_ITEM

MAX_CANDIDATES = 300


class Prior(NamedTuple):
    """How promising each item is before anything is known of the user."""

    weights: np.ndarray
    #: The items of the highest weights, from the highest on, and of equal ones the lowest first.
    order: np.ndarray

    @classmethod
    def from_weights(cls, weights: np.ndarray, depth: int) -> "Prior":
        """Return the prior with at most `depth` items in its order."""
        return cls(weights, descending_order(weights, depth))


class Lists(NamedTuple):
    """The lists as plain arrays, which kernels can take."""

    users: np.ndarray
    #: Users by places, and how many places each user has filled.
    items: np.ndarray
    sizes: np.ndarray
    #: The `indptr` and `indices` of a matrix that has, for every user, items not to offer them.
    masked_starts: np.ndarray
    masked_items: np.ndarray
    is_unavailable: np.ndarray
    #: The items that the open list cannot take. While no list is open, the unavailable ones.
    is_excluded: np.ndarray

    @classmethod
    def empty(cls, users: np.ndarray, masked: csr_array, is_unavailable: np.ndarray) -> "Lists":
        width = min(MAX_CANDIDATES, masked.shape[1])
        return cls(
            users=users.astype(np.intp),
            items=np.full((len(users), width), NO_ITEM, np.intp),
            sizes=np.zeros(len(users), np.intp),
            masked_starts=masked.indptr.astype(np.int32, copy=False),
            masked_items=masked.indices.astype(np.int32, copy=False),
            is_unavailable=is_unavailable,
            is_excluded=is_unavailable.copy(),
        )


@dataclass
class Candidates:
    """What a signal is handed, first to add its candidates and then to compute its features."""

    lists: Lists
    prior: Prior
    #: The signals in use. In an ablation, one is missing.
    signal_names: frozenset[str]
    #: By its name, what a signal computed while it chose candidates and needs for its features.
    scores: dict[str, Any] = field(default_factory=dict)

    @property
    def users(self) -> np.ndarray:
        return self.lists.users

    @property
    def items(self) -> np.ndarray:
        """Users by candidates. The features of `NO_ITEM` may have any finite value."""
        return self.lists.items

    def add(self, items: np.ndarray) -> None:
        """Append items to the lists until they are full, from a row for each user or one for all.

        Padding is skipped, and so is an item that is listed already, masked or unavailable.
        """
        _append_to_all(self.lists, np.ascontiguousarray(np.atleast_2d(items), np.int32))


@kernel
def _append_to_all(lists: Lists, items: np.ndarray) -> None:
    for row in range(len(lists.users)):
        if lists.sizes[row] < lists.items.shape[1]:
            open_list(lists, row)
            append(lists, row, items[row if len(items) > 1 else 0])
            close_list(lists, row)


# The three steps below are also compiled into the kernel of signals/taste_scores.py.


@inline
def open_list(lists: Lists, row: int) -> None:
    """Exclude the user's masked items, and those that are on their list already."""
    user = lists.users[row]
    for item in lists.masked_items[lists.masked_starts[user] : lists.masked_starts[user + 1]]:
        lists.is_excluded[item] = True
    for item in lists.items[row, : lists.sizes[row]]:
        lists.is_excluded[item] = True


@inline
def append(lists: Lists, row: int, items: np.ndarray) -> None:
    """Append the items that are not excluded to the open list, until it is full."""
    listed, size, is_excluded = lists.items[row], lists.sizes[row], lists.is_excluded
    for item in items:
        if size == len(listed):
            break
        if item != NO_ITEM and not is_excluded[item]:
            listed[size] = item
            is_excluded[item] = True
            size += 1
    lists.sizes[row] = size


@inline
def close_list(lists: Lists, row: int) -> None:
    """Undo the user's exclusions one by one, which is faster than resetting a large catalogue."""
    user = lists.users[row]
    for item in lists.masked_items[lists.masked_starts[user] : lists.masked_starts[user + 1]]:
        lists.is_excluded[item] = lists.is_unavailable[item]
    for item in lists.items[row, : lists.sizes[row]]:
        lists.is_excluded[item] = False
