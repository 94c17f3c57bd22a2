"""The signal `repeats`: what the user has had before, how often and how lately."""

import numpy as np

from driftcal.compute.arrays import Arrays, extended
from driftcal.compute.jit import kernel
from driftcal.compute.selection import keep_best
from driftcal.compute.top_k import NO_ITEM
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import Candidates
from driftcal.models.blend.formulas import AGE_OFFSET, EVER, FOUR_PERIODS, shrunk_deviations
from driftcal.models.blend.scope import Scope
from driftcal.models.blend.signals.base import Features, Signal
from driftcal.models.blend.signals.own_items import OwnItems

#: At most so many of a user's own items become candidates: those with the highest recent counts.
MAX_OWN_ITEMS = 100
_HALF_LIVES = (1, FOUR_PERIODS, EVER)
#: A share of repeats is pulled toward everyone's, as if by so many more pairs.
_LOYALTY_SHRINKAGE = 5


class Repeats(Signal):
    """The user's own items, and the loyalty of users and items: how often their pairs repeat."""

    name = "repeats"

    @classmethod
    def applies_to(cls, scope: Scope) -> bool:
        return scope.offers_own_items

    @classmethod
    def learn(cls, aggregates: Aggregates) -> Arrays:
        is_repeated = aggregates.pair_count(EVER) > 1
        repeated_share = np.array(is_repeated.mean())
        log_popularity = aggregates.population.log_popularity(FOUR_PERIODS, aggregates.pair_item)
        return {
            "repeated_share": repeated_share,
            "item_loyalty": _loyalty(aggregates.pair_item, is_repeated, repeated_share),
            "mean_log_popularity": np.array(log_popularity.mean()),
        }

    def __init__(self, aggregates: Aggregates, learned: Arrays) -> None:
        self._own_items = OwnItems(aggregates)
        self._counts = {half_life: aggregates.pair_count(half_life) for half_life in _HALF_LIVES}
        self._first_age = aggregates.pair_first_age
        self._last_age = aggregates.pair_last_age.astype(np.float32)
        is_repeated = self._counts[EVER] > 1
        self._user_loyalty = _loyalty(aggregates.pair_user, is_repeated, learned["repeated_share"])
        self._item_loyalty = extended(learned["item_loyalty"], aggregates.item_count, 0)
        self._activity = aggregates.activity
        self._population = aggregates.population
        self._mean_log_popularity = learned["mean_log_popularity"]

    def add_candidates(self, candidates: Candidates) -> None:
        own_items = np.full((len(candidates.users), MAX_OWN_ITEMS), NO_ITEM, np.int32)
        _most_repeated(
            self._own_items.user_starts,
            self._own_items.pair_item,
            self._counts[FOUR_PERIODS],
            candidates.users,
            candidates.lists.is_unavailable,
            own_items,
        )
        candidates.add(own_items)

    def features(self, candidates: Candidates) -> Features:
        features = self._own_items.features(candidates, self._pair_features)
        features["item's loyalty"] = self._item_loyalty[candidates.items]
        return features

    def user_features(self, users: np.ndarray) -> Features:
        return {"user's loyalty": self._user_loyalty[users]}

    def _pair_features(self, pairs: np.ndarray, users: np.ndarray) -> Features:
        """Return the features of the candidates that their user has had."""
        items = self._own_items.pair_item[pairs]
        first_age, last_age = self._first_age[pairs], self._last_age[pairs]
        log_popularity = self._population.log_popularity(FOUR_PERIODS, items)
        return {
            "has had it": np.ones(len(pairs)),
            **{
                f"log count at half-life {half_life:g}": np.log1p(counts[pairs])
                for half_life, counts in self._counts.items()
            },
            "log time since last row": np.log(AGE_OFFSET + last_age),
            "log time from first to last row": np.log1p(first_age - last_age),
            "has had it x item's loyalty": self._item_loyalty[items],
            "has had it x user's loyalty": self._user_loyalty[users],
            "has had it x activity": self._activity[users],
            "has had it x popularity": log_popularity - self._mean_log_popularity,
        }


def _loyalty(groups: np.ndarray, is_repeated: np.ndarray, overall_share: np.ndarray) -> np.ndarray:
    """Return the log of each user's or item's share of repeated pairs, over everyone's share."""
    deviations = shrunk_deviations(groups, is_repeated, overall_share, _LOYALTY_SHRINKAGE)
    return np.log1p(deviations / np.float32(overall_share + 1e-3))  # A log may have no repeats.


@kernel
def _most_repeated(
    user_starts: np.ndarray,
    pair_item: np.ndarray,
    pair_count: np.ndarray,
    users: np.ndarray,
    is_unavailable: np.ndarray,
    own_items: np.ndarray,
) -> None:
    """Fill each row of `own_items` with the user's available items of the highest counts."""
    items = np.empty(len(is_unavailable), np.int32)
    counts = np.empty(len(is_unavailable), np.float32)
    for row, user in enumerate(users):
        size = 0
        for pair in range(user_starts[user], user_starts[user + 1]):
            if not is_unavailable[pair_item[pair]]:
                items[size], counts[size] = pair_item[pair], pair_count[pair]
                size += 1
        for place in range(keep_best(items, counts, size, own_items.shape[1])):
            own_items[row, place] = items[place]
