"""Features of the candidates that their user has a row on."""

from collections.abc import Callable

import numpy as np

from driftcal.compute.jit import kernel
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import Candidates
from driftcal.models.blend.signals.base import Features

_NO_PAIR = -1


class OwnItems:
    def __init__(self, aggregates: Aggregates) -> None:
        self.user_starts, self.pair_item = aggregates.pairs.indptr, aggregates.pair_item
        self._item_count = aggregates.item_count

    def features(
        self, candidates: Candidates, of_pairs: Callable[[np.ndarray, np.ndarray], Features]
    ) -> Features:
        """Return features that are 0 for all other candidates.

        `of_pairs` gets the numbers of those candidates' pairs and of their users, and gives values.
        """
        users, items = candidates.users, candidates.items
        pairs = _find_pairs(self.user_starts, self.pair_item, self._item_count, users, items)
        rows, places = np.nonzero(pairs != _NO_PAIR)
        features = {}
        for name, values in of_pairs(pairs[rows, places], users[rows]).items():
            features[name] = np.zeros(items.shape, np.float32)
            features[name][rows, places] = values
        return features


@kernel
def _find_pairs(
    user_starts: np.ndarray,
    pair_item: np.ndarray,
    item_count: int,
    users: np.ndarray,
    items: np.ndarray,
) -> np.ndarray:
    """Return, for users by `items`, the number of their pair or `_NO_PAIR`."""
    pairs = np.empty(items.shape, np.intp)
    pair_of_item = np.full(item_count + 1, _NO_PAIR, np.int32)  # Padding reads the spare last one.
    for row, user in enumerate(users):
        for pair in range(user_starts[user], user_starts[user + 1]):
            pair_of_item[pair_item[pair]] = pair
        for place in range(items.shape[1]):
            pairs[row, place] = pair_of_item[items[row, place]]
        for pair in range(user_starts[user], user_starts[user + 1]):
            pair_of_item[pair_item[pair]] = _NO_PAIR
    return pairs
