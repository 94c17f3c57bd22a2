"""A cut-off: the rows before a moment, and the signals that are built from them alone."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.array_cache import ArrayCache, pattern_fingerprint
from driftcal.compute.arrays import Arrays, group_of, nested
from driftcal.compute.sparse import row_sizes
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.features import FeatureBuilder, learn_signals
from driftcal.models.blend.scope import Scope
from driftcal.models.blend.signals.other_model import OtherModel
from driftcal.models.blend.signals.registry import signals_for
from driftcal.models.signal_model import SignalModel
from driftcal.protocols.histories.base import ALL
from driftcal.protocols.samples.sample import places
from driftcal.protocols.tasks.metadata import Metadata
from driftcal.protocols.tasks.past import Past

# The next fold needs most of the same cut-offs again. Those of a long log would take too much
# memory, so the cache is also limited by their rows together.
_MAX_CACHED_CUTOFFS, _MAX_CACHED_ROWS = 7, 30_000_000


def cache_size(rows: int) -> int:
    """Return how many cut-offs of a log with so many rows stay in memory."""
    return max(1, min(_MAX_CACHED_ROWS // max(rows, 1), _MAX_CACHED_CUTOFFS))


@dataclass
class Cutoff:
    """What was known at one moment: the rows before it, and the signals that are built from them.

    The signals number users and items by their places in `users` and `items`, and not as the sample
    does. So users and items that come later cannot change them, and another fold can use them
    again.
    """

    past: Past
    categories: csr_array | None
    scope: Scope
    #: The signals of the cut-offs that were used last, by a fingerprint of their rows.
    cache: OrderedDict[str, FeatureBuilder] | None
    #: What the signals have learned at any cut-off, in this job or in another.
    on_disk: ArrayCache = field(default_factory=ArrayCache)
    #: The study's other models that are signals, and the IDs that they are given with the rows.
    signal_models: Sequence[SignalModel] = ()
    metadata: Metadata | None = None

    @classmethod
    def of(
        cls,
        past: Past,
        categories: csr_array | None,
        cache: OrderedDict[str, FeatureBuilder] | None,
        on_disk: ArrayCache | None = None,
    ) -> "Cutoff":
        """Return the cut-off to score at. Categories are dropped if none of its items has one.

        Its earlier cut-offs keep that choice and its scope, since all of them must have the same
        features.
        """
        if categories is not None and not (row_sizes(categories) > 0)[past.item].any():
            categories = None
        return cls(past, categories, Scope.of(past), cache, on_disk or ArrayCache())

    def with_signal_models(
        self, models: Sequence[SignalModel], metadata: Metadata | None
    ) -> "Cutoff":
        return replace(self, signal_models=models, metadata=metadata)

    def earlier(self, periods: int) -> "Cutoff":
        return replace(self, past=self.past.earlier(periods))

    def without_built_signals(self) -> "Cutoff":
        """Return a copy that builds its signals when they are next used, so these can be freed."""
        return replace(self)  # It copies the fields, and not the cached properties.

    def without_time(self) -> "Cutoff":
        """Return the same cut-off as if all its rows had one time, so that every age is zero.

        The rows keep their windows, so the ranker still learns from the last periods. A user's
        sequence of items falls back on the order of the items' numbers, and other models train on
        all history.
        """
        one_time = np.broadcast_to(np.int64(0), self.past.time.shape)
        on_all_history = [
            model.model_copy(update={"history": ALL.kind, "length": None})
            for model in self.signal_models
        ]
        return replace(self, past=replace(self.past, time=one_time), signal_models=on_all_history)

    def without_older_rows(self, length: int) -> "Cutoff":
        """Return the same cut-off with only the rows of the last `length` windows."""
        # No other fold has the same rows, so these signals are not worth caching.
        cutoff = Cutoff.of(self.past.rows(self.past.window <= length), self.categories, cache=None)
        return cutoff.with_signal_models(self.signal_models, self.metadata)

    @cached_property
    def users(self) -> np.ndarray:
        """The users who have a row."""
        return np.flatnonzero(np.bincount(self.past.user))

    @cached_property
    def items(self) -> np.ndarray:
        """The items that have a row."""
        return np.flatnonzero(np.bincount(self.past.item))

    def user_places(self, users: np.ndarray) -> np.ndarray:
        """Return each user's place in `self.users`, or -1."""
        return _places_in(self.users, users)

    def item_places(self, items: np.ndarray) -> np.ndarray:
        """Return each item's place in `self.items`, or -1."""
        return _places_in(self.items, items)

    def renumbered(self) -> Past:
        """Return the rows with their users' and items' places as numbers."""
        user, item = self.user_places(self.past.user), self.item_places(self.past.item)
        return replace(self.past, user=user, item=item)

    @cached_property
    def feature_builder(self) -> FeatureBuilder:
        """The signals at this cut-off. They are built on first use, unless the cache has them."""
        if self.cache is None:
            return self._build_signals()
        key = self._key_of_signals + repr(self.signal_models)
        cached = self.cache.pop(key, None)
        # Room is made first, so that the oldest signals are gone before new ones are built.
        while len(self.cache) >= cache_size(len(self.past.user)):
            self.cache.popitem(last=False)
        self.cache[key] = cached or self._build_signals()
        return self.cache[key]

    def learned(self, aggregates: Aggregates | None = None) -> dict[str, Arrays]:
        """Return what each signal learns from all users, which is the slow part of building it."""
        arrays = self.on_disk.remembered(
            ["signals", self._key_of_signals],
            lambda: nested(learn_signals(aggregates or self._aggregates())),
        )
        return {signal.name: group_of(arrays, signal.name) for signal in signals_for(self.scope)}

    @property
    def _item_categories(self) -> csr_array | None:
        return None if self.categories is None else self.categories[self.items]

    @cached_property
    def fingerprint(self) -> str:
        """Text that is equal for cut-offs whose built-in features and labels are the same."""
        parts: list[object] = [self.renumbered().fingerprint(), self.scope]
        if (categories := self._item_categories) is not None:
            parts.append(pattern_fingerprint(categories, with_empty_columns=False))
        return repr(parts)

    @property
    def _key_of_signals(self) -> str:
        """The signals' arrays also have a place for each category that none of these items has."""
        if (categories := self._item_categories) is None:
            return self.fingerprint
        return f"{self.fingerprint} {pattern_fingerprint(categories, with_empty_columns=True)}"

    def _aggregates(self) -> Aggregates:
        return Aggregates(self.renumbered(), self._item_categories, self.scope)

    def _build_signals(self) -> FeatureBuilder:
        aggregates, other_models = self._aggregates(), []
        if self.signal_models:
            assert self.metadata is not None
            metadata, masked = self.metadata.of(self.users, self.items), aggregates.masked()
            for model in self.signal_models:
                other_models.append(OtherModel.fit(model, aggregates.past, metadata, masked))
        return FeatureBuilder(aggregates, self.learned(aggregates), other_models)


def _places_in(known: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return places(known, max(known[-1], codes.max(initial=0)) + 1)[codes]
