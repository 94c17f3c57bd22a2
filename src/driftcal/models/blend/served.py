"""`blend` as a saved recommender has it: the ranker, what the signals learned, and a population.

It numbers users and items as its fit's cut-off did, and gives a later item the next number. Those
are the recommender's own numbers too, unless the model trains on only some kinds of event.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.arrays import Arrays, extended, group_of, nested
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.cutoff import Cutoff
from driftcal.models.blend.features import FeatureBuilder
from driftcal.models.blend.pairs import Pairs
from driftcal.models.blend.population import Population
from driftcal.models.blend.ranker import Ranker
from driftcal.models.blend.scores import BlendScores, Numbering
from driftcal.models.blend.signals.other_model import OtherModel
from driftcal.models.blend.signals.registry import signal_names_for
from driftcal.models.popularity import Popularity
from driftcal.models.scoring import Scoring
from driftcal.protocols.samples.sample import places
from driftcal.protocols.tasks.request import NewRows, Request
from driftcal.protocols.tasks.training import Training

_ITEM_EMBEDDINGS = "item_embeddings"


def to_arrays(ranker: Ranker, builder: FeatureBuilder) -> Arrays:
    """Return what `ServedBlend` is made from."""
    arrays = nested({"ranker": ranker.to_arrays(), **builder.learned})
    for number, model in enumerate(builder.other_models):
        arrays |= nested({f"model{number}": model.to_arrays()})
    if audiences := builder.population.audiences:
        arrays[_ITEM_EMBEDDINGS] = audiences.item_embeddings
    return arrays


class ServedBlend:
    def __init__(self, arrays: Arrays, training: Training, other_models: list[str]) -> None:
        """`other_models` are the labels of the study's models that are signals."""
        cutoff = Cutoff.of(training.past(), training.item_categories, cache=None)
        past = cutoff.renumbered()
        self.population = Population(
            past, Pairs.of(past), cutoff.scope, arrays.get(_ITEM_EMBEDDINGS)
        )
        own_signals = signal_names_for(cutoff.scope)
        self._signal_names = own_signals.union(other_models)
        self._ranker = Ranker.from_arrays(group_of(arrays, "ranker"))
        self._learned = {name: group_of(arrays, name) for name in own_signals}
        self._other_models = [
            OtherModel(name, **group_of(arrays, f"model{number}"))
            for number, name in enumerate(other_models)
        ]

        user_count, item_count = training.matrix.shape
        # One more place stands for every later user.
        self._fitted_user_places = places(cutoff.users, user_count + 1)
        self._items, self._item_places = cutoff.items, places(cutoff.items, item_count)
        self._uses_categories = cutoff.categories is not None
        self._categories: csr_array | None = None

    def take_in(self, rows: NewRows) -> None:
        item_count = max(len(self._item_places), int(rows.item.max()) + 1)
        self._item_places = extended(self._item_places, item_count, -1)
        is_new = self._item_places[rows.item] < 0
        if is_new.any():
            new_items = np.unique(rows.item[is_new])
            self._item_places[new_items] = len(self._items) + np.arange(len(new_items))
            self._items, self._categories = np.append(self._items, new_items), None
        user = self._fitted_user_places.take(rows.user, mode="clip")
        self.population.take_in(rows._replace(user=user, item=self._item_places[rows.item]))

    def for_request(self, request: Request) -> Scoring:
        """The signals are built for the request's users alone."""
        past, has_rows = request.past(), ~request.is_absent
        if not has_rows.any():
            return Popularity().for_request(request)
        numbering = Numbering(
            user_places=np.where(has_rows, np.cumsum(has_rows, dtype=np.int32) - 1, -1),
            item_places=extended(self._item_places, request.matrix.shape[1], -1),
            items=self._items,
        )
        user, item = numbering.user_places[past.user], numbering.item_places[past.item]
        # Where the numbers are the same, which they mostly are, sorting again is spared.
        if not (has_rows.all() and np.array_equal(item, past.item)):
            past = replace(past, user=user, item=item).sorted()

        if self._uses_categories and self._categories is None:
            assert request.item_categories is not None
            self._categories = request.item_categories[self._items]
        aggregates = Aggregates(past, self._categories, self.population.scope, self.population)
        fitted_places = self._fitted_user_places[request.users_in_fit[has_rows]]
        other_models = [model.of_users(fitted_places) for model in self._other_models]
        builder = FeatureBuilder(aggregates, self._learned, other_models)
        return BlendScores(
            builder, numbering, self._ranker, self._signal_names, request.unavailable
        )
