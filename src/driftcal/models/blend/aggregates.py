"""The rows before a cut-off, aggregated by pair, item and user. Signals are built from these."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import empty, from_sorted
from driftcal.models.blend.formulas import decay
from driftcal.models.blend.pairs import Pairs
from driftcal.models.blend.population import Population
from driftcal.models.blend.scope import Scope
from driftcal.protocols.tasks.past import Past


class Aggregates:
    """A pair is a user and an item that they have had, once or more.

    Users are numbered from 0, and each has at least one row. An array named `pair_...` is in the
    order of the stored values of `pairs`. Ages are in periods, back from the last row of all.

    In a fit, `past` has the rows of all users. While the model serves, it has only those of the
    users who are to get lists, and the `population` of all users is passed in.
    """

    def __init__(
        self,
        past: Past,
        categories: csr_array | None,
        scope: Scope,
        population: Population | None = None,
    ) -> None:
        pairs = Pairs.of(past)
        self.past, self.scope = past, scope
        self.population = population or Population(past, pairs, scope)
        #: Items by categories, if the dataset has any. An item's shares sum to 1.
        self.categories = categories
        self.user_count, self.item_count = int(past.user[-1]) + 1, self.population.item_count

        #: Users by items, and true for each pair.
        self.pairs = pairs.matrix(self.item_count)
        self.pair_user, self.pair_item = pairs.user, self.pairs.indices
        #: The ages of the first and the last row of each pair.
        self.pair_first_age = self.population.age(pairs.first_time).astype(np.float32)
        self.pair_last_age = self.population.age(pairs.last_time)
        self._first_rows = pairs.first_row
        #: The log of each user's number of items, less its mean over all pairs.
        self.activity = self.population.activity(np.bincount(pairs.user))

    def masked(self) -> csr_array:
        """Return users by items: what must not be offered to a user, because they have had it."""
        if self.past.allows_repeats:
            return empty(self.pairs.shape)
        if self.past.target is None:
            return self.pairs
        has_target = np.logical_or.reduceat(self.past.is_target, self._first_rows)
        user, item = self.pair_user[has_target], self.pair_item[has_target]
        return from_sorted(user, item, self.pairs.shape, np.ones(len(user), bool))

    def pair_weight(self, half_life: float) -> np.ndarray:
        """Return the decayed weight of each pair's last row."""
        return decay(self.pair_last_age, half_life)

    def pair_count(self, half_life: float, event: int | None = None) -> np.ndarray:
        """Return the decayed count of each pair's rows, or of those of one kind of event."""
        weights = decay(self.population.age(self.past.time), half_life)
        if event is not None:
            weights *= self.past.event == event
        return np.add.reduceat(weights, self._first_rows).astype(np.float32)
