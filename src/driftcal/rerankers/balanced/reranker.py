"""The settings of `balanced`, and its two passes: one to fit the prices, one to make the lists."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.components import Need, Unmet, Usage
from driftcal.compute.subsets import evenly_spaced
from driftcal.config.base import Count, Number, Settings
from driftcal.limits import MAX_TOP_K
from driftcal.models.blocks import Block
from driftcal.models.scoring import Scorer
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.balanced.candidates import Candidates, concatenate, top_candidates
from driftcal.rerankers.balanced.greedy import Objective, choose_lists
from driftcal.rerankers.balanced.prices import fit_prices
from driftcal.rerankers.base import Reranker, Sweep, shortlist_sentence

#: With fewer active users than this, the prices are fitted on all users.
MIN_ACTIVE_USERS = 50
#: The prices are fitted on at most so many users, which bounds their time and memory.
MAX_PRICING_USERS = 20_000


class Balanced(Reranker):
    meaning = "a re-ranker whose weight buys taste match, and whose spread shows more items"
    title = "Balanced"
    paper_text = (
        "{name} is driftcal's own re-ranker. It fills a list greedily, and trades the model's "
        "scores against two costs: the list's divergence from a forecast of the user's "
        "categories, scaled by the weight, and a price on items that are in many lists, scaled by "
        "the spread."
    )

    class Options(Settings):
        weight: Annotated[Number, Field(ge=0, le=100)] = 0.3
        spread: Annotated[Number, Field(ge=0, le=100)] = 1.0
        candidates: Annotated[Count, Field(le=5 * MAX_TOP_K)] = 200

    main_settings = ("spread",)
    reads_all = False

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        if not any(usage.axes["weight"]):
            return [shortlist_sentence(usage)]
        return [f"That divergence had {usage.divergence_settings}.", shortlist_sentence(usage)]

    def effective(self, unmet: Unmet) -> dict[str, Any]:
        settings = self.options.dump()
        if Need.CATEGORIES in unmet:
            settings["weight"] = 0.0
        return settings

    @classmethod
    def sweep(cls, rerankers: Sequence[Reranker], context: BlindContext) -> Sweep:
        return BalancedSweep(rerankers, context)


class BalancedSweep(Sweep):
    """Each setting has its own objective and prices, and the settings share their candidates."""

    def __init__(self, rerankers: Sequence[Reranker], context: BlindContext) -> None:
        super().__init__(rerankers, context)
        self.objectives: list[Objective] = []
        self.candidate_counts = {reranker.options.candidates for reranker in rerankers}
        self.item_categories = context.item_categories
        if self.item_categories is None:
            self.item_categories = csr_array((context.shape[1], 1))

    def prepare(self, scorer: Scorer) -> None:
        """Fit each setting's prices."""
        blocks = [
            self._candidates_by_count(block) for block in scorer.blocks(self._pricing_users())
        ]
        by_count = {
            count: concatenate([block[count] for block in blocks])
            for count in self.candidate_counts
        }
        for index, reranker in enumerate(self.rerankers):
            candidates = by_count[reranker.options.candidates]
            objective = self._objective(reranker.options.weight, candidates)
            self.objectives.append(objective)
            self.prices[index] = fit_prices(candidates, objective, reranker.options.spread)

    def add_block(self, block: Block) -> None:
        by_count = self._candidates_by_count(block)
        for index, reranker in enumerate(self.rerankers):
            candidates, prices = by_count[reranker.options.candidates], self.prices[index]
            assert prices is not None
            objective = self.objectives[index]
            self.lists[index, block.users] = choose_lists(candidates, objective, prices)

    def _pricing_users(self) -> np.ndarray:
        """Return the users who were active last. Taking the test's users would leak the future."""
        users = self.context.task.active
        if users is None or len(users) < MIN_ACTIVE_USERS:
            users = np.arange(self.context.shape[0])
        return evenly_spaced(users, MAX_PRICING_USERS)

    def _candidates_by_count(self, block: Block) -> dict[int, Candidates]:
        """Return the block's candidates for each value of the setting `candidates`."""
        training_rows = self.context.task.training.matrix[block.users]
        k, item_count = self.context.k, self.context.shape[1]
        return {
            count: top_candidates(
                block, min(count, item_count), k, training_rows, self.item_categories
            )
            for count in self.candidate_counts
        }

    def _objective(self, weight: float, pricing_candidates: Candidates) -> Objective:
        k, calibration = self.context.k, self.context.calibration
        top_mean = float(pricing_candidates.probabilities[:, :k].mean())
        return Objective(
            k=k,
            probability_unit=top_mean if top_mean > 0 else 1.0,
            weight_per_nat=weight / np.log(calibration.base),
            smoothing=calibration.smoothing,
            item_categories=self.item_categories,
        )
