"""The rows before a cut-off, aggregated by pair, item and user. Signals are built from these."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.models.blend.formulas import decay
from driftcal.models.blend.pairs import Pairs
from driftcal.models.blend.population import Population
from driftcal.protocols.tasks.past import Past


class Aggregates:
    """A pair is a user and an item that they have had, once or more.

    Users are numbered from 0, and each has at least one row. An array named `pair_...` is in the
    order of the stored values of `pairs`. Ages are in periods, back from the last row of all.

    In a fit, `past` has the rows of all users. While the model serves, it has only those of the
    users who are to get lists, and the `population` of all users is passed in.
    """

    def __init__(
        self, past: Past, categories: csr_array | None, population: Population | None = None
    ) -> None:
        pairs = Pairs.of(past)
        self.past = past
        self.population = population or Population(pairs, past.period_microseconds)
        #: Items by categories, if the dataset has any. An item's shares sum to 1.
        self.categories = categories
        self.user_count, self.item_count = int(past.user[-1]) + 1, self.population.item_count

        #: Users by items, and true for each pair.
        self.pairs = from_sorted(
            pairs.user,
            pairs.item,
            (self.user_count, self.item_count),
            np.ones(len(pairs.user), bool),
        )
        self.pair_user, self.pair_item = pairs.user, self.pairs.indices
        #: The ages of the first and the last row of each pair.
        self.pair_first_age = self.population.age(pairs.first_time).astype(np.float32)
        self.pair_last_age = self.population.age(pairs.last_time)
        self._first_rows = pairs.first_row
        #: The log of each user's number of items, less its mean over all pairs.
        self.activity = self.population.activity(np.bincount(pairs.user))

    def pair_weight(self, half_life: float) -> np.ndarray:
        """Return the decayed weight of each pair's last row."""
        return decay(self.pair_last_age, half_life)

    def pair_count(self, half_life: float) -> np.ndarray:
        """Return the decayed count of all the rows of each pair."""
        weights = decay(self.population.age(self.past.time), half_life)
        return np.add.reduceat(weights, self._first_rows).astype(np.float32)
