"""The settings of `balanced`, and its two passes: one to fit the prices, one to make the lists."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from driftcal.components import Need, Unmet, Usage
from driftcal.compute.arrays import Arrays, extended
from driftcal.compute.sparse import or_empty_column, rows_of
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


class Pricing(NamedTuple):
    """What `balanced` learns from all users."""

    prices: np.ndarray
    #: As in `Objective`.
    probability_unit: float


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
    learns_in_sweep = True

    def __init__(self, /, **settings: Any) -> None:
        super().__init__(**settings)
        #: By the length of the lists, what the last sweep has fitted.
        self.pricings: dict[int, Pricing] = {}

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

    def rerank(self, block: Block, context: BlindContext) -> np.ndarray:
        """Choose at the prices of a sweep. An item that came after it is free."""
        # For a length that no sweep has made, those of the shortest lists hold.
        pricing = self.pricings.get(context.k) or self.pricings[min(self.pricings)]
        objective = _objective(self.options.weight, pricing.probability_unit, context)
        candidates = _candidates(block, self.options.candidates, context)
        return choose_lists(candidates, objective, extended(pricing.prices, context.shape[1], 0))

    def to_arrays(self) -> Arrays:
        pricings = self.pricings.values()
        return {
            "lengths": np.array(list(self.pricings)),
            "prices": np.array([pricing.prices for pricing in pricings]),
            "probability_units": np.array([pricing.probability_unit for pricing in pricings]),
        }

    def from_arrays(self, arrays: Arrays) -> None:
        pricings = map(Pricing, arrays["prices"], arrays["probability_units"].tolist())
        self.pricings = dict(zip(arrays["lengths"].tolist(), pricings, strict=True))


class BalancedSweep(Sweep):
    """Each setting has its own objective and prices, and the settings share their candidates."""

    def __init__(self, rerankers: Sequence[Reranker], context: BlindContext) -> None:
        super().__init__(rerankers, context)
        self.objectives: list[Objective] = []
        self.prices: list[np.ndarray] = []
        self.candidate_counts = {reranker.options.candidates for reranker in rerankers}

    def prepare(self, scorer: Scorer) -> None:
        """Fit each setting's prices."""
        blocks = [
            self._candidates_by_count(block) for block in scorer.blocks(self._pricing_users())
        ]
        by_count = {
            count: concatenate([block[count] for block in blocks])
            for count in self.candidate_counts
        }
        for reranker in self.rerankers:
            assert isinstance(reranker, Balanced)
            candidates = by_count[reranker.options.candidates]
            top_mean = float(candidates.probabilities[:, : self.context.k].mean())
            unit = top_mean if top_mean > 0 else 1.0
            objective = _objective(reranker.options.weight, unit, self.context)
            prices = fit_prices(candidates, objective, reranker.options.spread)
            self.objectives.append(objective)
            self.prices.append(prices)
            reranker.pricings[self.context.k] = Pricing(prices, unit)

    def add_block(self, block: Block) -> None:
        by_count = self._candidates_by_count(block)
        for index, reranker in enumerate(self.rerankers):
            candidates, objective = by_count[reranker.options.candidates], self.objectives[index]
            self.lists[index, block.users] = choose_lists(candidates, objective, self.prices[index])

    def _pricing_users(self) -> np.ndarray:
        """Return the users who were active last. Taking the test's users would leak the future."""
        users = self.context.task.active
        if users is None or len(users) < MIN_ACTIVE_USERS:
            users = np.arange(self.context.shape[0])
        return evenly_spaced(users, MAX_PRICING_USERS)

    def _candidates_by_count(self, block: Block) -> dict[int, Candidates]:
        """Return the block's candidates for each value of the setting `candidates`."""
        return {count: _candidates(block, count, self.context) for count in self.candidate_counts}


def _candidates(block: Block, count: int, context: BlindContext) -> Candidates:
    training, count = context.task.training, min(count, context.shape[1])
    rows = rows_of(training.matrix, block.users)
    categories = or_empty_column(context.item_categories, context.shape[1])
    candidates = top_candidates(block, count, context.k, rows, categories)
    return candidates._replace(users=training.user_keys(block.users))


def _objective(weight: float, probability_unit: float, context: BlindContext) -> Objective:
    return Objective(
        k=context.k,
        probability_unit=probability_unit,
        weight_per_nat=weight / np.log(context.calibration.base),
        smoothing=context.calibration.smoothing,
        item_categories=or_empty_column(context.item_categories, context.shape[1]),
    )
