"""From the signals at one cut-off to each user's candidates and their features."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftcal.compute.arrays import Arrays
from driftcal.compute.sparse import row_sizes
from driftcal.compute.top_k import NO_ITEM
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import MAX_CANDIDATES, Candidates, Lists, Prior
from driftcal.models.blend.signals.base import Features, Signal
from driftcal.models.blend.signals.other_model import OtherModel
from driftcal.models.blend.signals.registry import signals_for
from driftcal.models.blend.signals.taste_scores import POOL_BY_PRIOR
from driftcal.protocols.tasks.caching import Caching

#: Examples are made for so many users at a time, whose features then stay in the CPU's cache.
BLOCK_USERS = 128


class Examples(NamedTuple):
    """The ranker's input. One example is a user with all their candidates."""

    #: Users by features by candidates.
    features: np.ndarray
    #: Users by the features that are the same for all their candidates.
    user_features: np.ndarray
    #: Users by candidates: false for the padding of a list that is not full.
    is_candidate: np.ndarray


def learn_signals(aggregates: Aggregates) -> dict[str, Arrays]:
    """Return by each signal's name what it learns from `aggregates`, which has all users."""
    return {signal.name: signal.learn(aggregates) for signal in signals_for(aggregates.scope)}


class FeatureBuilder(Caching):
    """It holds the signals of one cut-off. Its methods take the names of those that are in use."""

    def __init__(
        self,
        aggregates: Aggregates,
        learned: dict[str, Arrays],
        other_models: Sequence[OtherModel] = (),
    ) -> None:
        """`learned` comes from `learn_signals` on all users. `aggregates` may have only some."""
        super().__init__()
        classes = signals_for(aggregates.scope)
        #: By each signal's name, what it has learned.
        self.learned = learned
        self.population = aggregates.population
        self.other_models = other_models
        self.signals = [signal(aggregates, learned[signal.name]) for signal in classes]
        self.signals += other_models
        self.masked = aggregates.masked()
        self._most_masked = int(row_sizes(self.masked).max())

    def candidates(
        self,
        users: np.ndarray,
        signal_names: frozenset[str],
        is_unavailable: np.ndarray | None = None,
    ) -> Candidates:
        """Return the items that the signals choose for each user, followed by the prior's best."""
        if is_unavailable is None:
            is_unavailable = np.zeros(self.masked.shape[1], bool)
        lists = Lists.empty(users, self.masked, is_unavailable)
        candidates = Candidates(lists, self._prior(signal_names, is_unavailable), signal_names)
        for signal in reversed(self._in_use(signal_names)):
            signal.add_candidates(candidates)
        candidates.add(candidates.prior.order)  # With `Taste` in use, the lists are full already.
        return candidates

    def features(self, candidates: Candidates) -> Features:
        """Return every feature of the candidates, by a name such as "repeats: has had it"."""
        # This one belongs to no signal, so no ablation takes it away.
        features = {"audience's activity": self.population.audience_activity.take(candidates.items)}
        for signal in self._in_use(candidates.signal_names):
            for name, values in signal.features(candidates).items():
                features[f"{signal.name}: {name}"] = values
        return features

    def examples(self, candidates: Candidates) -> Examples:
        """Return the features as arrays, with each centred on its mean over a user's candidates."""
        is_candidate = candidates.items != NO_ITEM
        features = _stacked(list(self.features(candidates).values()))
        counted = is_candidate.astype(np.float32)
        means = np.einsum("ufc,uc->uf", features, counted) / counted.sum(axis=1).clip(1)[:, None]
        features -= means[:, :, None]

        user_features: list[np.ndarray] = []
        for signal in self.signals:
            user_features += signal.user_features(candidates.users).values()
        return Examples(features, _stacked(user_features), is_candidate)

    def _in_use(self, signal_names: frozenset[str]) -> list[Signal]:
        return [signal for signal in self.signals if signal.name in signal_names]

    def _prior(self, signal_names: frozenset[str], is_unavailable: np.ndarray) -> Prior:
        """Return a prior with enough items to fill any list, after all that it must skip."""
        skipped = self._most_masked + int(is_unavailable.sum())
        needed = max(POOL_BY_PRIOR, MAX_CANDIDATES + skipped)
        depth = 2 ** math.ceil(math.log2(needed))  # So that most calls find it in the cache.
        return self.population.cached(
            ("prior", signal_names, depth),
            lambda: Prior.from_weights(self._prior_weights(signal_names), depth),
        )

    def _prior_weights(self, signal_names: frozenset[str]) -> np.ndarray:
        weights = np.ones(self.masked.shape[1], np.float32)
        for signal in self._in_use(signal_names):
            if signal.prior is not None:
                weights *= signal.prior
        return weights


def _stacked(features: list[np.ndarray]) -> np.ndarray:
    return np.stack(features, axis=1, dtype=np.float32)
