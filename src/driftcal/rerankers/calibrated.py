"""Greedy calibration (Steck 2018): trade score against the list's miscalibration."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from driftcal.components import Need, Unmet, Usage
from driftcal.compute.jit import kernel
from driftcal.compute.top_k import NO_ITEM
from driftcal.config.base import Count, Keyword, Settings, Share
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_TOP_K
from driftcal.metrics.calibration import profiles
from driftcal.models.blocks import Block
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.base import Reranker, shortlist_sentence


class Calibrated(Reranker):
    meaning = "a re-ranker that matches a list's categories to the user's past ones"
    title = "Calibrated"
    cites = ("steck2018",)

    class Options(Settings):
        weight: Share = 0.5
        profile: Annotated[Literal["training", "all"], Keyword] = "training"
        candidates: Annotated[Count, Field(le=5 * MAX_TOP_K)] = 100

    needs = (Need.CATEGORIES,)
    main_settings = ("profile",)
    reads_all = False
    fills_in_order = True

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        words = {"training": "the user's training items", "all": "all the user's earlier items"}
        profiles = " or of ".join(words[profile] for profile in usage.axes["profile"])
        return [
            f"{usage.name} aimed at the categories of {profiles}, with "
            f"{usage.divergence_settings}.",
            shortlist_sentence(usage),
        ]

    def require(self, unmet: Unmet, name: str) -> None:
        if self.options.profile == "all" and Need.CUTOFF in unmet:
            raise DriftcalError(f"profile: all {unmet[Need.CUTOFF]}")
        super().require(unmet, name)

    def rerank(self, block: Block, context: BlindContext) -> np.ndarray:
        task, categories = context.task, context.item_categories
        assert categories is not None
        shortlist, scores = block.top(self.options.candidates)
        source = task.history if self.options.profile == "all" else task.training.matrix
        targets = block.cached(
            self.options.profile, lambda: profiles(source[block.users], categories)
        )
        chosen = np.full((len(shortlist), context.k), NO_ITEM, np.int32)
        _calibrate(
            shortlist,
            scores / 2,  # The gap between two halves cannot overflow.
            *_arrays(targets),
            *_arrays(categories),
            context.cached("memberships", lambda: _memberships(categories)),
            categories.shape[1],
            self.options.weight,
            context.calibration.smoothing,
            1 / np.log(context.calibration.base),
            chosen,
        )
        return chosen


def _memberships(categories: Any) -> np.ndarray:
    """A number for each stored value, which is the same for the same share of the same category."""
    return np.unique(categories.indices + 1j * categories.data, return_inverse=True)[1]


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
    memberships: np.ndarray,
    category_count: int,
    weight: float,
    smoothing: float,
    per_nat: float,
    chosen: np.ndarray,
) -> None:
    """Only −Σ p·log q̃ of the KL depends on the list. An item changes it in its own categories."""
    wanted = np.zeros(category_count)
    held, logs = wanted.copy(), wanted.copy()
    # What a membership adds to the fit is worked out once a step, however many items have it.
    gains, gain_step, step = np.zeros(len(memberships)), np.zeros(len(memberships), np.int64), 0
    scaled = np.empty(shortlist.shape[1])
    for row in range(len(shortlist)):
        size = np.count_nonzero(shortlist[row] >= 0)
        length = min(size, chosen.shape[1])
        liked = target_categories[target_starts[row] : target_starts[row + 1]]
        if len(liked) == 0 or size == 0:
            chosen[row, :length] = shortlist[row, :length]
            continue
        for place, category in enumerate(liked):
            wanted[category] = target_shares[target_starts[row] + place]
            held[category] = 0
        lowest, has_uncategorised = relevance[row, size - 1], False
        spread = relevance[row, 0] - lowest
        for candidate in range(size):
            item = shortlist[row, candidate]
            has_uncategorised |= item_starts[item] == item_starts[item + 1]
            scaled[candidate] = (relevance[row, candidate] - lowest) / spread if spread > 0 else 0.0
        for category in liked:
            logs[category] = np.log(smoothing * wanted[category])
        taken = np.zeros(size, np.bool_)
        categorised = 0
        for place in range(length):
            step += 1
            now, grown = (1 - smoothing) / max(categorised, 1), (1 - smoothing) / (categorised + 1)
            fit_now = fit_grown = 0.0
            for category in liked:
                share, log_now = wanted[category], logs[category]
                if held[category] > 0:
                    logs[category] = np.log(grown * held[category] + smoothing * share)
                    if has_uncategorised:
                        log_now = np.log(now * held[category] + smoothing * share)
                fit_now += share * log_now
                fit_grown += share * logs[category]
            best, best_value = -1, -np.inf
            for candidate in range(size):
                if taken[candidate]:
                    continue
                item = np.uint32(shortlist[row, candidate])
                first, end = np.uint64(item_starts[item]), np.uint64(item_starts[item + 1])
                fit = fit_grown if first < end else fit_now
                for entry in range(first, end):
                    membership = np.uint64(memberships[entry])
                    if gain_step[membership] != step:
                        category = item_categories[entry]
                        share, gain = wanted[category], 0.0
                        if share > 0:
                            mixed = (
                                grown * (held[category] + item_shares[entry]) + smoothing * share
                            )
                            gain = share * (np.log(mixed) - logs[category])
                        gains[membership], gain_step[membership] = gain, step
                    fit += gains[membership]
                value = (1 - weight) * scaled[candidate] + weight * per_nat * fit
                # Values equal but for rounding keep the model's order.
                if best < 0 or value > best_value + 1e-12:
                    best, best_value = candidate, value
            taken[best] = True
            picked = shortlist[row, best]
            chosen[row, place] = picked
            categorised += item_starts[picked] < item_starts[picked + 1]
            for entry in range(item_starts[picked], item_starts[picked + 1]):
                held[item_categories[entry]] += item_shares[entry]
        for category in liked:
            wanted[category] = 0
