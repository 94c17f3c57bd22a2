"""Scores boosted by how much each item was consumed in the last window."""

from typing import Annotated

import numpy as np
from pydantic import Field

from driftcal.compute.jit import kernel
from driftcal.config.base import Number
from driftcal.rerankers.base import Reranker, RerankerOptions, Sweep


class Trending(Reranker):
    class Options(RerankerOptions):
        weight: Annotated[list[Annotated[Number, Field(ge=0, le=10)]], *Sweep] = Field(
            default_factory=lambda: [1.0]
        )

    def take(self, users: np.ndarray, scores: np.ndarray) -> None:
        recent = np.asarray(self.context.task.recent, np.float64)
        for lists, weight in zip(self.lists, self.options.weight, strict=True):
            lists[users] = self.context.top(_boosted(scores, recent**weight))


@kernel
def _boosted(scores: np.ndarray, boost: np.ndarray) -> np.ndarray:
    out = np.empty(scores.shape, np.float64)
    for row in range(len(scores)):
        for item in range(len(boost)):
            score = scores[row, item]
            out[row, item] = score if score == -np.inf else max(score, 0) * boost[item]
    return out
