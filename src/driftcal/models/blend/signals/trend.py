"""The signal `trend`: what is popular now, and what is new."""

import numpy as np

from driftcal.compute.arrays import Arrays
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import Candidates
from driftcal.models.blend.population import HALF_LIVES
from driftcal.models.blend.signals.base import Features, Signal

#: An item's prior is the mean of its shares of all popularity at these half-lives.
_PRIOR_HALF_LIVES = (1 / 16, 1 / 4, 1, 4)


class Trend(Signal):
    """The same for all users. Its prior gives the free places of a list to what is popular now.

    Without it, those places go by the items' numbers. So its ablation also has worse candidates.
    """

    name = "trend"

    def __init__(self, aggregates: Aggregates, learned: Arrays) -> None:
        self._population = aggregates.population
        self.prior = self._population.cached("prior of trend", self._mean_share)

    def _mean_share(self) -> np.ndarray:
        total = np.zeros(self._population.item_count)
        for half_life in _PRIOR_HALF_LIVES:
            popularity = self._population.popularity(half_life)
            total += popularity * (1 / popularity.sum() / len(_PRIOR_HALF_LIVES))
        return total.astype(np.float32)

    def features(self, candidates: Candidates) -> Features:
        population, items = self._population, candidates.items
        features = {
            f"log popularity at half-life {half_life:g}": population.log_popularity(
                half_life, items
            )
            for half_life in HALF_LIVES
        }
        features["log time since first row"] = population.log_first_age(items)
        features["log time since last row"] = population.log_last_age(items)
        return features
