"""The same scores for everyone: each item's number of users, or their decay weights summed."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.models.base import Model
from driftcal.models.blocks import SparseScores
from driftcal.models.scoring import Scoring
from driftcal.protocols.tasks.request import Request
from driftcal.protocols.tasks.training import Training


class Popularity(Model):
    meaning = "the most popular items, for everyone"
    title = "Popularity"
    is_sparse = True
    zero_is_neutral = True
    stochastic = False
    learns_new_items = True
    is_quick = True

    def fit(self, training: Training) -> None:
        self.item_degree = training.item_degree.astype(np.float32)

    def for_request(self, request: Request) -> Scoring:
        """A fit is quick, and needs only the users' own rows and the totals that a request has."""
        model = Popularity()
        model.fit(request)
        return model

    def sparse_scores(self, users: np.ndarray) -> SparseScores:
        no_personal_scores = csr_array((len(users), len(self.item_degree)), dtype=np.float32)
        return SparseScores(no_personal_scores, self.item_degree)
