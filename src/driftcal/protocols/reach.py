"""Which of a period's pairs of user and item a list that was made before it could hold."""

from typing import NamedTuple

import numpy as np

from driftcal.protocols.samples.sample import Sample, places


class Reach(NamedTuple):
    """The numbers of a period's distinct pairs. Each counts under the first field that fits it."""

    #: Its user had no row before the period.
    new_users: int
    #: Its item is hidden from its user, who has had it.
    repeats: int
    #: Its item had no row before the period.
    new_items: int
    reachable: int


class FuturePairs(NamedTuple):
    """The pairs of a sample's future, whose users are all known. A field has a value for each."""

    user: np.ndarray
    #: The sample's position of the item, or -1 for a new item.
    item: np.ndarray
    is_hidden: np.ndarray

    @classmethod
    def of(cls, sample: Sample, hidden: Sample | None) -> "FuturePairs":
        """`hidden` has those of the sample's pairs that no list may hold, if there are any."""
        assert sample.future_user is not None and sample.future_item is not None
        item = places(sample.item_codes, sample.dataset_items)[sample.future_item]
        if hidden is None or len(hidden.user) == 0:
            return cls(sample.future_user, item, np.zeros(len(item), bool))
        # Each pair becomes one number. The hidden ones are sorted, so a binary search finds them.
        hidden_keys = hidden.user.astype(np.int64) * sample.shape[1] + hidden.item
        keys = sample.future_user.astype(np.int64) * sample.shape[1] + item
        nearest = hidden_keys[np.searchsorted(hidden_keys, keys).clip(max=len(hidden_keys) - 1)]
        return cls(sample.future_user, item, (item >= 0) & (nearest == keys))

    @property
    def is_new_item(self) -> np.ndarray:
        return self.item < 0

    @property
    def is_reachable(self) -> np.ndarray:
        return ~self.is_hidden & ~self.is_new_item
