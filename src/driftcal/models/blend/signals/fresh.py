"""The signal `fresh`: what has happened in the last few intervals, for lists that are refreshed."""

import numpy as np

from driftcal.compute.arrays import Arrays
from driftcal.compute.sparse import rows_of
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import Candidates, Prior
from driftcal.models.blend.formulas import EVER
from driftcal.models.blend.population import HALF_LIVES_IN_INTERVALS
from driftcal.models.blend.scope import Scope
from driftcal.models.blend.signals.base import Features, Signal
from driftcal.models.blend.signals.own_items import OwnItems

#: So many of the newest items become candidates, however few users they have had.
NEWEST_ITEMS = 50
#: In intervals. It is added to an age before the logarithm is taken.
_AGE_OFFSET = 0.1
#: A mean over an item's users is pulled toward 0, as if by so many more users.
_SHRINKAGE = 3
#: That mean is small, and this gives it about the range of the other features.
_LIKENESS_SCALE = 10


class Fresh(Signal):
    """The other signals count time in periods, which is too coarse for lists that live an hour.

    And `taste` cannot tell whom a new item suits. This signal goes by the item's users so far.
    """

    name = "fresh"

    @classmethod
    def applies_to(cls, scope: Scope) -> bool:
        return scope.interval is not None

    @classmethod
    def learn(cls, aggregates: Aggregates) -> Arrays:
        return {"fitted_item_count": np.array(aggregates.item_count)}

    def __init__(self, aggregates: Aggregates, learned: Arrays) -> None:
        assert aggregates.scope.interval is not None
        self._interval = aggregates.scope.interval
        self._half_lives = {
            multiple: self._interval * multiple for multiple in HALF_LIVES_IN_INTERVALS
        }
        self._population = aggregates.population
        self._fitted_item_count = learned["fitted_item_count"]
        self._pairs = aggregates.pairs
        user_starts = aggregates.pairs.indptr[:-1]
        self._user_last_age = np.minimum.reduceat(aggregates.pair_last_age, user_starts)
        self._own_items, self._pair_counts = OwnItems(aggregates), {}
        if aggregates.scope.offers_own_items:
            self._pair_counts = {
                multiple: aggregates.pair_count(half_life)
                for multiple, half_life in self._half_lives.items()
            }

    def add_candidates(self, candidates: Candidates) -> None:
        candidates.add(self._population.cached("newest items", self._newest_items))

    def _newest_items(self) -> np.ndarray:
        ages = self._population.first_age(np.arange(self._population.item_count))
        newness = (1 / (self._interval + ages)).astype(np.float32)
        return Prior.from_weights(newness, NEWEST_ITEMS).order

    def features(self, candidates: Candidates) -> Features:
        population, items = self._population, candidates.items
        features = {
            f"log popularity at {multiple:g} intervals": population.log_popularity(half_life, items)
            for multiple, half_life in self._half_lives.items()
        }
        features["log intervals since first row"] = self._log_age(population.first_age(items))
        features["log intervals since last row"] = self._log_age(population.last_age(items))
        features["is newer than the fit"] = items >= self._fitted_item_count
        features |= self._audience_features(candidates)
        if self._pair_counts:
            features |= self._own_items.features(candidates, self._pair_features)
        return features

    def user_features(self, users: np.ndarray) -> Features:
        return {"log intervals since user's last row": self._log_age(self._user_last_age[users])}

    def _audience_features(self, candidates: Candidates) -> Features:
        audiences, items = self._population.audiences, candidates.items
        assert audiences is not None
        likeness = audiences.likeness(rows_of(self._pairs, candidates.users), items)
        user_counts = self._population.popularity(EVER).take(items)
        scaled_mean = _LIKENESS_SCALE * likeness / (user_counts + _SHRINKAGE)
        return {
            "mean likeness to the item's users": scaled_mean,
            "summed likeness to the item's users": np.arcsinh(likeness),
        }

    def _pair_features(self, pairs: np.ndarray, users: np.ndarray) -> Features:
        return {
            f"log count at {multiple:g} intervals": np.log1p(counts[pairs])
            for multiple, counts in self._pair_counts.items()
        }

    def _log_age(self, age: np.ndarray) -> np.ndarray:
        return np.log(_AGE_OFFSET + age / self._interval)
