"""Accuracy, calibration and spread in one greedy pass. docs/methods.md has the formulas."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.components import Need, Unmet, Usage
from driftcal.compute.sparse import normalised
from driftcal.config.base import Count, Number, Settings
from driftcal.limits import MAX_TOP_K
from driftcal.metrics.calibration import profiles
from driftcal.models.blocks import Block
from driftcal.models.scoring import Scorer
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.balanced import greedy as market
from driftcal.rerankers.base import Reranker, Sweep, shortlist_sentence

#: Prices are set by at least and at most so many users.
FEWEST_USERS, MOST_USERS = 50, 20_000
#: Where scores are no probabilities, the last candidate's beside that of a typical leader.
FLOOR = 0.1
#: How many of a user's own items weigh as much as the model's forecast of their categories.
FORECAST_ITEMS = 100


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
        return self.options.dump() | ({"weight": 0.0} if Need.CATEGORIES in unmet else {})

    @classmethod
    def sweep(cls, variants: Sequence[Any], context: BlindContext) -> Sweep:
        return Market(variants, context)


class Terms(NamedTuple):
    #: The mean probability of the leading candidates, in which all are measured.
    unit: float
    prices: np.ndarray


class Market(Sweep):
    def prepare(self, scorer: Scorer) -> None:
        """Prices come from the users who were active last, never from who will be evaluated."""
        task, self.terms = self.context.task, []
        users = (
            task.active
            if task.active is not None and len(task.active) >= FEWEST_USERS
            else np.arange(scorer.shape[0])
        )
        users = users[np.linspace(0, len(users) - 1, min(len(users), MOST_USERS)).astype(int)]
        parts = [self._offers(block) for block in scorer.blocks(users)]
        offers = {count: market.Offers.joined([one[count] for one in parts]) for count in parts[0]}
        for variant in self.variants:
            options = variant.options
            own = offers[options.candidates]
            unit = float(own.chances[:, : self.context.k].mean()) or 1.0
            prices = market.equilibrium(own, self._rules(options, unit))
            self.terms.append(Terms(unit, prices))

    def take(self, block: Block) -> None:
        offers = self._offers(block)
        for lists, variant, (unit, prices) in zip(
            self.lists, self.variants, self.terms, strict=True
        ):
            options = variant.options
            lists[block.users] = market.choose(
                offers[options.candidates], self._rules(options, unit), prices
            )

    @property
    def prices(self) -> list[np.ndarray | None]:
        return [terms.prices for terms in self.terms]

    def _categories(self) -> csr_array:
        categories = self.context.item_categories
        return csr_array((self.context.shape[1], 1)) if categories is None else categories

    def _rules(self, options: Any, unit: float) -> market.Rules:
        calibration = self.context.calibration
        weight = options.weight / np.log(calibration.base)
        return market.Rules(
            self._categories(), self.context.k, unit, weight, options.spread, calibration.smoothing
        )

    def _offers(self, block: Block) -> dict[int, market.Offers]:
        """For each number of candidates that is asked for."""
        offers, history = {}, self.context.task.training.matrix[block.users]
        for count in {variant.options.candidates for variant in self.variants}:
            items, scores = block.top(min(count, self.context.shape[1]))
            chances = probabilities(scores, self.context.k, block.are_probabilities)
            expected = forecast(items, chances, history, self._categories())
            offers[count] = market.Offers(block.users, items, chances, expected)
        return offers


def probabilities(scores: np.ndarray, k: int, are_probabilities: bool) -> np.ndarray:
    """From each user's best scores in order. Padding gets zero."""
    is_real = scores > -np.inf
    if are_probabilities:
        given = np.where(is_real, scores.clip(0), 0)
        return given / given.sum(axis=1, keepdims=True).clip(1)
    quarters = np.where(is_real, scores / 4, np.inf)  # The gap between two cannot overflow.
    above = np.where(
        is_real, np.where(is_real, quarters, 0) - quarters.min(axis=1, keepdims=True), 0
    )
    leading = (above[:, :k] / k).sum(axis=1, keepdims=True)
    relative = np.divide(above, leading, out=np.ones_like(above), where=leading > 0)
    shaped = (FLOOR + (1 - FLOOR) * relative) * is_real
    return shaped / shaped.sum(axis=1, keepdims=True).clip(FLOOR)


def forecast(
    items: np.ndarray, chances: np.ndarray, history: csr_array, categories: csr_array
) -> csr_array:
    """Each user's expected categories: the candidates' by their chances, and the user's own."""
    is_offered = chances > 0
    starts = np.append(0, np.cumsum(is_offered.sum(axis=1)))
    offered = csr_array((chances[is_offered], items[is_offered], starts), history.shape)
    return normalised(FORECAST_ITEMS * profiles(offered, categories) + history @ categories)
