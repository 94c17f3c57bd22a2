"""The rows before a cut-off, aggregated by pair, item and user. Signals are built from these."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import entry_rows, from_sorted, row_sizes
from driftcal.protocols.tasks.past import Past

#: Two half-lives that several signals use. At the first, no row decays.
EVER, FOUR_PERIODS = np.inf, 4
#: These are added before a logarithm is taken, since a decayed count or an age may be zero.
COUNT_OFFSET, AGE_OFFSET = 0.1, 0.05
#: No weight decays further, so that products of weights stay in the range where float32 is fast.
_MAX_HALVINGS = 30


def decay(age: np.ndarray, half_life: float) -> np.ndarray:
    """Return the weight of each age: 1 at age 0, and half as much with every half-life."""
    if half_life == EVER:
        return np.ones(len(age))
    exponent = age / -half_life
    return np.exp2(exponent.clip(min=-_MAX_HALVINGS, out=exponent), out=exponent)


def shrunk_deviations(groups: np.ndarray, values: np.ndarray, shrinkage: float = 3) -> np.ndarray:
    """Return how far each group's mean lies above the mean of all values.

    Small groups are pulled toward zero, as if each had `shrinkage` more values at the overall mean.
    """
    sums = np.bincount(groups, values - values.mean())
    return (sums / (np.bincount(groups) + shrinkage)).astype(np.float32)


class Aggregates:
    """A pair is a user and an item that they have had, once or more.

    Users and items are numbered from 0, and each has at least one row. An array named `pair_...`
    is in the order of the stored values of `pairs`. Ages are in periods, back from the last row.
    """

    def __init__(self, past: Past, categories: csr_array | None) -> None:
        self.past = past
        #: Items by categories, if the dataset has any. An item's shares sum to 1.
        self.categories = categories
        self.user_count, self.item_count = int(past.user[-1]) + 1, int(past.item.max()) + 1

        # The rows are sorted by user, item and time, so those of one pair lie together.
        first_rows = np.flatnonzero(np.diff(past.user, prepend=-1) | np.diff(past.item, prepend=-1))
        self._first_rows = first_rows
        #: Users by items, and true for each pair.
        self.pairs = from_sorted(
            past.user[first_rows],
            past.item[first_rows],
            (self.user_count, self.item_count),
            np.ones(len(first_rows), bool),
        )
        self.pair_item: np.ndarray = self.pairs.indices

        age = past.age
        #: The ages of the first and the last row of each pair, and of each item.
        self.pair_first_age = age[first_rows].astype(np.float32)
        self.pair_last_age = age[np.append(first_rows[1:], len(age)) - 1]
        self.item_first_age = np.zeros(self.item_count)
        self.item_last_age = np.full(self.item_count, np.inf)
        np.maximum.at(self.item_first_age, self.pair_item, age[first_rows])
        np.minimum.at(self.item_last_age, self.pair_item, self.pair_last_age)
        self._popularity: dict[float, np.ndarray] = {}

    @property
    def pair_user(self) -> np.ndarray:
        return entry_rows(self.pairs)

    def pair_weight(self, half_life: float) -> np.ndarray:
        """Return the decayed weight of each pair's last row."""
        return decay(self.pair_last_age, half_life)

    def pair_count(self, half_life: float) -> np.ndarray:
        """Return the decayed count of all the rows of each pair."""
        weights = decay(self.past.age, half_life)
        return np.add.reduceat(weights, self._first_rows).astype(np.float32)

    def popularity(self, half_life: float) -> np.ndarray:
        """Return each item's decayed count of users."""
        if half_life not in self._popularity:
            weights = self.pair_weight(half_life)
            self._popularity[half_life] = np.bincount(self.pair_item, weights, self.item_count)
        return self._popularity[half_life]

    def log_popularity(self, half_life: float) -> np.ndarray:
        return np.log(COUNT_OFFSET + self.popularity(half_life)).astype(np.float32)

    @cached_property
    def log_item_age(self) -> np.ndarray:
        """The log of the time since each item's first row."""
        return np.log(AGE_OFFSET + self.item_first_age).astype(np.float32)

    @cached_property
    def activity(self) -> np.ndarray:
        """The log of each user's number of items, less its mean over all pairs."""
        log_sizes = np.log(row_sizes(self.pairs))
        return (log_sizes - log_sizes[self.pair_user].mean()).astype(np.float32)

    @cached_property
    def audience_activity(self) -> np.ndarray:
        """How much more active than usual each item's users are."""
        return shrunk_deviations(self.pair_item, self.activity[self.pair_user])
