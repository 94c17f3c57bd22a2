"""Buy it again: the user's own items by how often they had them, and then popular ones."""

import numpy as np

from driftcal.components import Need
from driftcal.compute.sparse import with_values
from driftcal.models.base import Model
from driftcal.models.blocks import SparseScores
from driftcal.models.scoring import Scoring
from driftcal.protocols.tasks.request import Request
from driftcal.protocols.tasks.training import Training


class Repeat(Model):
    meaning = "the user's own most frequent items, again"
    title = "Repeat"
    cites = ("li2023",)
    is_sparse = True
    needs = (Need.CUTOFF, Need.REPEATS)
    zero_is_neutral = True
    stochastic = False
    learns_new_items = True
    is_quick = True

    def fit(self, training: Training) -> None:
        self.counts = with_values(training.counts, training.counts.data.astype(np.float64))
        # Scaled so that even the most popular item scores below every item that the user has had.
        degree = training.item_degree
        self.popularity = degree / (degree.max() or 1) * training.smallest_count / 2

    def for_request(self, request: Request) -> Scoring:
        """A fit is quick, and needs only the users' own rows and the totals that a request has."""
        model = Repeat()
        model.fit(request)
        return model

    def sparse_scores(self, users: np.ndarray) -> SparseScores:
        return SparseScores(self.counts[users], self.popularity)
