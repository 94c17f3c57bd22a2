"""Greedy calibration (Steck 2018): trade score against the list's miscalibration."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from driftcal.compute.jit import kernel
from driftcal.config.base import Count, Keyword
from driftcal.limits import MAX_TOP_K
from driftcal.metrics.calibration import profiles
from driftcal.rerankers.base import Reranker, RerankerOptions, Sweep, Weights


class Calibrated(Reranker):
    class Options(RerankerOptions):
        weight: Weights = Field(default_factory=lambda: [0.5])
        profile: Annotated[list[Annotated[Literal["training", "all"], Keyword]], *Sweep] = Field(
            default=["training"]
        )
        candidates: Annotated[Count, Field(le=5 * MAX_TOP_K)] = 100

    @staticmethod
    def settings(options: Any) -> list[tuple[float | None, str | None]]:
        return [(weight, profile) for profile in options.profile for weight in options.weight]

    def take(self, users: np.ndarray, scores: np.ndarray) -> None:
        context, categories = self.context, self.context.categories
        assert categories is not None
        shortlist = context.top(scores, self.options.candidates)
        relevance = np.take_along_axis(scores, shortlist, axis=1).astype(np.float64)
        sources = {"training": context.task.training.matrix, "all": context.task.history}
        targets = {
            name: profiles(sources[name][users], categories) for name in self.options.profile
        }
        for lists, (weight, profile) in zip(self.lists, self.settings(self.options), strict=True):
            chosen = lists[users]
            _calibrate(
                shortlist,
                relevance,
                *_arrays(targets[profile]),
                *_arrays(categories),
                categories.shape[1],
                weight,
                context.calibration.smoothing,
                1 / np.log(context.calibration.base),
                chosen,
            )
            lists[users] = chosen


def _arrays(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


@kernel
def _calibrate(
    shortlist: np.ndarray,
    relevance: np.ndarray,
    target_starts: np.ndarray,
    target_categories: np.ndarray,
    target_shares: np.ndarray,
    item_starts: np.ndarray,
    item_categories: np.ndarray,
    item_shares: np.ndarray,
    category_count: int,
    weight: float,
    smoothing: float,
    per_nat: float,
    chosen: np.ndarray,
) -> None:
    """Only −Σ p·log q̃ of the KL depends on the list. An item changes it in its own categories."""
    wanted = np.zeros(category_count)
    held, logs = wanted.copy(), wanted.copy()
    for row in range(len(shortlist)):
        size = np.count_nonzero(shortlist[row] >= 0)
        length = min(size, chosen.shape[1])
        liked = target_categories[target_starts[row] : target_starts[row + 1]]
        if len(liked) == 0 or size == 0:
            for place in range(length):
                chosen[row, place] = shortlist[row, place]
            continue
        for place, category in enumerate(liked):
            wanted[category] = target_shares[target_starts[row] + place]
            held[category] = 0
        lowest = relevance[row, size - 1]
        spread = relevance[row, 0] - lowest
        taken = np.zeros(size, np.bool_)
        categorised = 0
        for place in range(length):
            now, grown = (1 - smoothing) / max(categorised, 1), (1 - smoothing) / (categorised + 1)
            fit_now = fit_grown = 0.0
            for category in liked:
                share = wanted[category]
                logs[category] = np.log(grown * held[category] + smoothing * share)
                fit_now += share * np.log(now * held[category] + smoothing * share)
                fit_grown += share * logs[category]
            best, best_value = -1, -np.inf
            for candidate in range(size):
                if taken[candidate]:
                    continue
                item = shortlist[row, candidate]
                fit = fit_grown if item_starts[item] < item_starts[item + 1] else fit_now
                for entry in range(item_starts[item], item_starts[item + 1]):
                    category = item_categories[entry]
                    share = wanted[category]
                    if share > 0:
                        mixed = grown * (held[category] + item_shares[entry]) + smoothing * share
                        fit += share * (np.log(mixed) - logs[category])
                scaled = (relevance[row, candidate] - lowest) / spread if spread > 0 else 0.0
                value = (1 - weight) * scaled + weight * per_nat * fit
                # Values equal but for rounding keep the model's order.
                if best < 0 or value > best_value + 1e-12:
                    best, best_value = candidate, value
            taken[best] = True
            item = shortlist[row, best]
            chosen[row, place] = item
            categorised += item_starts[item] < item_starts[item + 1]
            for entry in range(item_starts[item], item_starts[item + 1]):
                held[item_categories[entry]] += item_shares[entry]
        for category in liked:
            wanted[category] = 0
