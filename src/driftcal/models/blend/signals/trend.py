"""The signal `trend`: what is popular now, and what is new."""

import numpy as np

from driftcal.models.blend.aggregates import EVER, Aggregates
from driftcal.models.blend.candidates import Candidates
from driftcal.models.blend.signals.base import Features, Signal

_HALF_LIVES = (1 / 64, 1 / 16, 1 / 4, 1, 4, EVER)
#: An item's prior is the mean of its shares of all popularity at these half-lives.
_PRIOR_HALF_LIVES = (1 / 16, 1 / 4, 1, 4)
#: It is added before the logarithm, since the item of the very last row has a last age of zero.
_LAST_AGE_OFFSET = 0.02


class Trend(Signal):
    """The same for all users. Its prior gives the free places of a list to what is popular now.

    Without it, those places go by the items' numbers. So its ablation also has worse candidates.
    """

    name = "trend"

    def __init__(self, aggregates: Aggregates) -> None:
        popularity = np.array([aggregates.popularity(half_life) for half_life in _PRIOR_HALF_LIVES])
        shares = popularity / popularity.sum(axis=1, keepdims=True)
        self.prior = shares.mean(axis=0).astype(np.float32)

        self._by_item = {
            f"log popularity at half-life {half_life:g}": aggregates.log_popularity(half_life)
            for half_life in _HALF_LIVES
        }
        self._by_item["log time since first row"] = aggregates.log_item_age
        log_last_age = np.log(_LAST_AGE_OFFSET + aggregates.item_last_age)
        self._by_item["log time since last row"] = log_last_age.astype(np.float32)

    def features(self, candidates: Candidates) -> Features:
        return {name: values.take(candidates.items) for name, values in self._by_item.items()}
