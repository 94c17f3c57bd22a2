"""A fitted model's scores for a request, which may have users and items that came after the fit."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.arrays import extended
from driftcal.models.blocks import SparseScores
from driftcal.models.scoring import Scoring, as_array
from driftcal.protocols.tasks.request import NOT_FITTED, Request


class WithNewItems(Scoring):
    """The scores of a model whose rows are the request's users. Later items score `new_score`."""

    def __init__(self, model: Scoring, request: Request, new_score: float = 0) -> None:
        self.model, self.new_score = model, new_score
        self.fitted_item_count, self.item_count = request.fitted_item_count, request.matrix.shape[1]
        self.is_sparse, self.listed_per_user = model.is_sparse, model.listed_per_user
        self.zero_is_neutral = model.zero_is_neutral
        self.gives_probabilities = model.gives_probabilities

    @property
    def unwrapped(self) -> Any:
        return self.model.unwrapped

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = as_array(self.model.score(users))
        if self.item_count == self.fitted_item_count:
            return scores
        as_floats = scores.astype(np.result_type(scores, np.float32), copy=False)
        return extended(as_floats, self.item_count, self.new_score)

    def sparse_scores(self, users: np.ndarray) -> SparseScores:
        listed, rest = self.model.sparse_scores(users)
        wider = csr_array(
            (listed.data, listed.indices, listed.indptr), (len(users), self.item_count)
        )
        return SparseScores(wider, extended(rest, self.item_count, self.new_score))


class KeptScores(WithNewItems):
    """The scores that the fit gave, whatever rows have come since. Later items are not offered."""

    def __init__(self, model: Scoring, request: Request) -> None:
        super().__init__(model, request, new_score=-np.inf)
        self.is_sparse = False
        self.is_absent = request.users_in_fit == NOT_FITTED
        # `Scorer` replaces an absent user's scores, so any row will do for them.
        self.users_in_fit = request.users_in_fit.clip(min=0)

    def score(self, users: np.ndarray) -> np.ndarray:
        return super().score(self.users_in_fit[users])
