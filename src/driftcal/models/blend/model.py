"""The model `blend` and its ablations. The package's docstring describes the algorithm."""

from collections import OrderedDict
from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from pydantic import field_validator

from driftcal.components import Need, Usage
from driftcal.compute.array_cache import ArrayCache
from driftcal.compute.arrays import Arrays
from driftcal.config.base import Settings
from driftcal.errors import DriftcalError, TooLittleDataError
from driftcal.models.ablations import EACH_SIGNAL, WITHOUT_TIME, Ablation
from driftcal.models.base import Model
from driftcal.models.blend import served
from driftcal.models.blend.candidates import MAX_CANDIDATES
from driftcal.models.blend.cutoff import Cutoff, cache_size
from driftcal.models.blend.labels import MAX_TARGET_EXAMPLES
from driftcal.models.blend.linear import RIDGE, RIDGE_WITH_EVENTS
from driftcal.models.blend.ranker import Ranker
from driftcal.models.blend.scope import MAX_EVENTS
from driftcal.models.blend.scored_users import ScoredUsers
from driftcal.models.blend.scores import BlendScores, Numbering
from driftcal.models.blend.signals import registry
from driftcal.models.blend.signals.neighbours import MAX_NEIGHBOURS
from driftcal.models.blend.signals.registry import signal_names_for, signals_for
from driftcal.models.blend.training_set import PERIOD_WEIGHTS, training_sets
from driftcal.models.blocks import SparseScores
from driftcal.models.scoring import Scoring
from driftcal.models.signal_model import SIGNALS, TOP_ITEMS, SignalModel
from driftcal.protocols.histories.learned import Learned
from driftcal.protocols.samples.sample import Shape, places
from driftcal.protocols.tasks.request import NewRows, Request
from driftcal.protocols.tasks.training import Training

#: For the estimate of memory: the features of a candidate and its user, those that each kind of
#: event adds, and EASE's bytes.
_FEATURE_COUNT, _FEATURES_PER_EVENT, _EASE_BYTES = 45, 8, 16e6
#: The sample, one cut-off's copy of its rows, and the sums over them take about so much together.
_CUTOFF_BYTES_PER_ROW = 220
#: The names in signals.csv that no other model may have as a signal.
_TAKEN_NAMES = {"nothing", "time", *(signal.name for signal in registry.SIGNALS)}


class Blend(Model):
    meaning = "a model that learns how much recent trends, tastes and repeats each count"
    title = "Blend"
    paper_text = (
        "{name} is driftcal's own model. It combines signals of item trends, of the user's taste "
        "and, where the user's own items may be offered, of repeat consumption, each at several "
        "half-lives. If a log has kinds of event, it also counts those apart. The signals' "
        "weights are those of a softmax with a small neural correction, fitted to users' "
        f"interactions in up to {len(PERIOD_WEIGHTS)} periods before the one that it predicts."
    )

    class Options(Settings):
        #: The labels of the study's models that are signals too. A trial fills in the models.
        signals: list[str] | list[SignalModel] | None = None

        @field_validator("signals")
        @classmethod
        def _distinct_names(cls, signals: list[Any] | None) -> list[Any] | None:
            labels = [signal for signal in signals or [] if isinstance(signal, str)]
            for label in labels:
                if label in _TAKEN_NAMES or labels.count(label) > 1:
                    raise ValueError(f"there is a signal named '{label}' already")
            return signals

    options: Options

    listed_if_set = technical_settings = (SIGNALS,)
    takes_signals = True
    needs = (Need.CUTOFF,)
    learned_history = Learned()
    cutoffs_per_fit = len(PERIOD_WEIGHTS) + 1
    gives_probabilities = True
    is_sparse = True
    zero_is_neutral = True
    stochastic = False
    learns_new_items = True

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return [f"{usage.name} scored a shortlist of at most {MAX_CANDIDATES} items for each user."]

    @classmethod
    def nested(cls, axes: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """A list of labels is one value. Several lists are tuned over."""
        given = axes.get(SIGNALS, [])
        is_one_value = any(isinstance(value, str | dict) for value in given)
        return axes | {SIGNALS: [given]} if is_one_value else axes

    @property
    def _signal_models(self) -> list[SignalModel]:
        models = []
        for signal in self.options.signals or []:
            if isinstance(signal, str):
                raise DriftcalError("signals names other models of a study, so it needs a study")
            models.append(signal)
        return models

    @property
    def _signal_labels(self) -> list[str]:
        return [model.name for model in self._signal_models]

    def fit(self, training: Training) -> None:
        self.training, self.cutoff = training, self._cutoff(training)
        self.signal_names = signal_names_for(self.cutoff.scope).union(self._signal_labels)
        # With other models as signals, the ranker depends on more than the cut-off's rows.
        on_disk = ArrayCache() if self._signal_models else training.across_jobs
        ranker = on_disk.remembered(["ranker", self.cutoff.fingerprint], self._fit_ranker)
        self.ranker = Ranker.from_arrays(ranker)
        self.scored_users: ScoredUsers | None = ScoredUsers(
            len(self.cutoff.users), on_disk, ["scored users", self.cutoff.fingerprint]
        )

    def learn_cutoff(self, training: Training, periods_back: int, with_time: bool) -> None:
        cutoff = self._cutoff(training).earlier(periods_back)
        if not with_time:
            cutoff = cutoff.without_time()
        if len(cutoff.past.user) > 0:
            cutoff.learned()  # That leaves it in the cache on disk.

    def _cutoff(self, training: Training) -> Cutoff:
        cache = training.across_folds.setdefault("blend", OrderedDict())
        cutoff = Cutoff.of(training.past(), training.item_categories, cache, training.across_jobs)
        return cutoff.with_signal_models(self._signal_models, training.metadata)

    def _fit_ranker(self) -> Arrays:
        [ranker] = _fit_rankers(self.cutoff, [self.signal_names])
        if ranker is None:
            raise TooLittleDataError(
                "it learns from users who came back in the periods before a cut-off, and there "
                "are none. It needs two periods of history before the one that it predicts"
            )
        return ranker.to_arrays()

    def sparse_scores(self, users: np.ndarray) -> SparseScores:
        """Return the probabilities of each user's candidates. All other items score zero."""
        cutoff, (user_count, item_count) = self.cutoff, self.training.matrix.shape
        numbering = Numbering(
            places(cutoff.users, user_count), places(cutoff.items, item_count), cutoff.items
        )
        scores = BlendScores(
            cutoff.feature_builder,
            numbering,
            self.ranker,
            self.signal_names,
            self.training.unavailable,
            self.scored_users,
        )
        return scores.sparse_scores(users)

    def to_arrays(self) -> Arrays:
        return served.to_arrays(self.ranker, self.cutoff.feature_builder)

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        self.served = served.ServedBlend(arrays, training, self._signal_labels)

    def take_in(self, rows: NewRows) -> None:
        self.served.take_in(rows)

    def for_request(self, request: Request) -> Scoring:
        return self.served.for_request(request)

    def ablations(self, group: Ablation) -> Iterator[tuple[Ablation, Model]]:
        """Yield the model without each signal, without time, or without the older rows.

        An ablation with no training set is skipped.
        """
        # On a long log, there is room for only one set of signals at a time.
        self.cutoff = self.cutoff.without_built_signals()
        all_signals = self.signal_names
        if group == EACH_SIGNAL:
            own_signals = [signal.name for signal in signals_for(self.cutoff.scope)]
            without_each = {
                Ablation(name): all_signals - {name} for name in own_signals + self._signal_labels
            }
            yield from self._refitted(self.cutoff.without_built_signals(), without_each)
        elif group == WITHOUT_TIME:
            yield from self._refitted(self.cutoff.without_time(), {group: all_signals})
        elif group.length and group.length < self.cutoff.past.window.max():
            shorter = self.cutoff.without_older_rows(group.length)
            yield from self._refitted(shorter, {group: all_signals})

    def _refitted(
        self, cutoff: Cutoff, signal_sets: dict[Ablation, frozenset[str]]
    ) -> Iterator[tuple[Ablation, Model]]:
        """Yield a model for each set of signal names, fitted on the rows of `cutoff`."""
        rankers = _fit_rankers(cutoff, list(signal_sets.values()))
        for (ablation, signal_names), ranker in zip(signal_sets.items(), rankers, strict=True):
            if ranker is not None:
                model = copy(self)
                model.cutoff, model.signal_names, model.ranker = cutoff, signal_names, ranker
                model.scored_users = None  # It scores each user once.
                yield ablation, model

    def memory(self, users: int, items: int) -> float:
        top_items = 8 * TOP_ITEMS * users * len(self.options.signals or [])
        of_cutoffs = self.cutoffs_per_fit * (_item_model_bytes(items) + top_items)
        return _training_bytes(_FEATURE_COUNT) + of_cutoffs + 100 * users

    def cutoff_memory(self, shape: Shape) -> float:
        return (
            _CUTOFF_BYTES_PER_ROW * shape.rows
            + 2 * _item_model_bytes(shape.items)
            + 100 * shape.users
        )

    def likely_memory(self, shape: Shape) -> float:
        event_features = _FEATURES_PER_EVENT * min(shape.events, MAX_EVENTS)
        return self.memory(shape.users, shape.items) + _training_bytes(event_features)

    def job_memory(self, shape: Shape, at_once: int) -> float:
        # Each cut-off that stays in memory holds its signals, and a period's examples.
        examples = 4 * _FEATURE_COUNT * MAX_CANDIDATES * min(shape.users, MAX_TARGET_EXAMPLES)
        of_cutoffs = cache_size(shape.rows) * (60 * shape.rows + examples)
        return 180 * shape.rows + of_cutoffs + self.likely_memory(shape)

    def seconds(self, shape: Shape) -> float:
        return 50 + shape.rows / 3e4 + shape.users / 2000


def _item_model_bytes(items: int) -> float:
    # `walk` and `follow` each have an index and a probability of 4 bytes for each neighbour.
    return _EASE_BYTES + 16 * MAX_NEIGHBOURS * items


def _training_bytes(feature_count: int) -> float:
    """Return the bytes of so many features in a training set, of which a fit holds three copies."""
    examples = MAX_TARGET_EXAMPLES * len(PERIOD_WEIGHTS)
    return 3 * 4 * feature_count * MAX_CANDIDATES * examples


def _fit_rankers(cutoff: Cutoff, signal_sets: list[frozenset[str]]) -> list[Ranker | None]:
    """Return a ranker for each set of signal names, or None where its training set is empty."""
    ridge = RIDGE_WITH_EVENTS if cutoff.scope.events else RIDGE
    return [
        None if training_set is None else Ranker.fit(training_set, ridge)
        for training_set in training_sets(cutoff, signal_sets)
    ]
