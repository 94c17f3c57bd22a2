"""The signal `events`: trends and repeats for each kind of event, such as views and purchases."""

import numpy as np

from driftcal.compute.arrays import Arrays
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import Candidates
from driftcal.models.blend.population import EVENT_HALF_LIVES
from driftcal.models.blend.scope import Scope
from driftcal.models.blend.signals.base import Features, Signal
from driftcal.models.blend.signals.own_items import OwnItems
from driftcal.models.blend.signals.repeats import Repeats
from driftcal.models.blend.signals.trend import Trend


class Events(Signal):
    """The other signals take all kinds as one, so only these features tell them apart."""

    name = "events"

    @classmethod
    def applies_to(cls, scope: Scope) -> bool:
        return bool(scope.events)

    def __init__(self, aggregates: Aggregates, learned: Arrays) -> None:
        self._population, self._own_items = aggregates.population, OwnItems(aggregates)
        scope = aggregates.scope
        self._keys = [
            (event, half_life) for event in scope.events for half_life in EVENT_HALF_LIVES
        ]
        self._pair_counts = {}
        if scope.offers_own_items:
            self._pair_counts = {
                (event, half_life): aggregates.pair_count(half_life, event)
                for event, half_life in self._keys
            }

    def features(self, candidates: Candidates) -> Features:
        # An ablation without `trend` or without `repeats` must lose them for each kind too.
        features = {}
        if Trend.name in candidates.signal_names:
            for event, half_life in self._keys:
                name = f"log popularity of event {event} at half-life {half_life:g}"
                features[name] = self._population.log_event_count(
                    event, half_life, candidates.items
                )
        if Repeats.name in candidates.signal_names:
            features |= self._own_items.features(candidates, self._pair_features)
        return features

    def _pair_features(self, pairs: np.ndarray, users: np.ndarray) -> Features:
        return {
            f"log count of event {event} at half-life {half_life:g}": np.log1p(counts[pairs])
            for (event, half_life), counts in self._pair_counts.items()
        }
