"""`balanced` as docs/methods.md gives it, on dense arrays and with no regard for speed.

Only the tests call it. It shares no code and no constant with the fast version that it checks.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Candidates(NamedTuple):
    """One user's best items in order, their probabilities, and the user's expected categories."""

    items: list[int]
    probabilities: np.ndarray
    forecast: np.ndarray


@dataclass
class ReferenceBalanced:
    """All users are taken to be active, and no user to have two equal scores."""

    #: Users by items, with minus infinity for the hidden ones.
    scores: np.ndarray
    #: Users by items: the training matrix.
    training_rows: np.ndarray
    #: Items by categories. A row sums to 1, or is all zero.
    item_categories: np.ndarray
    k: int
    weight: float
    spread: float
    candidate_count: int
    are_probabilities: bool = False
    smoothing: float = 0.01

    def lists(self) -> list[list[int]]:
        return [self.greedy_list(user, self.prices) for user in range(len(self.scores))]

    @cached_property
    def prices(self) -> np.ndarray:
        """Users choose in turn for four rounds, and the last two rounds set the prices."""
        is_listed = np.zeros(self.scores.shape, bool)
        shares_by_round = []
        for _ in range(4):
            for user in range(len(is_listed)):
                is_listed[user] = False
                prices = self.price(is_listed.mean(axis=0))
                is_listed[user, self.greedy_list(user, prices)] = True
            shares_by_round.append(is_listed.mean(axis=0))
        return self.price(np.mean(shares_by_round[2:], axis=0))

    def price(self, share_of_lists: np.ndarray) -> np.ndarray:
        return self.spread / 2 * np.cbrt(share_of_lists)

    def greedy_list(self, user: int, prices: np.ndarray) -> list[int]:
        """Return the items that most raise the objective one by one, in the model's order."""
        items = self.candidates[user].items
        picks: list[int] = []
        while len(picks) < min(self.k, len(items)):
            longer = [[*picks, pick] for pick in range(len(items)) if pick not in picks]
            picks = max(longer, key=lambda picks: self.objective(user, picks, prices))
        return [items[pick] for pick in sorted(picks)]

    def objective(self, user: int, picks: list[int], prices: np.ndarray) -> float:
        """Return the value of a list, full or not. `picks` are positions among the candidates."""
        candidates = self.candidates[user]
        items = [candidates.items[pick] for pick in picks]

        discounts = 1 / np.log2(np.arange(self.k) + 2)
        probabilities = candidates.probabilities[picks] / self.probability_unit
        accuracy = probabilities @ discounts[: len(picks)] / discounts.sum()

        mean_price = sum(prices[item] * jitter(user, item) for item in items) / self.k

        p = candidates.forecast
        q = self.item_categories[items].sum(axis=0) / self.k
        q = (1 - self.smoothing) * q + self.smoothing * p
        miscalibration = p[p > 0] @ np.log2(p[p > 0] / q[p > 0])

        return accuracy - mean_price - self.weight * miscalibration

    @cached_property
    def probability_unit(self) -> float:
        """The mean probability of all users' top k, where a missing candidate counts as 0."""
        top_sums = [candidates.probabilities[: self.k].sum() for candidates in self.candidates]
        return np.mean(top_sums) / self.k

    @cached_property
    def candidates(self) -> list[Candidates]:
        return [self.candidates_of(user) for user in range(len(self.scores))]

    def candidates_of(self, user: int) -> Candidates:
        scores = self.scores[user]
        ranked = [item for item in np.argsort(-scores).tolist() if scores[item] > -np.inf]
        items = ranked[: self.candidate_count]

        probabilities = scores[items]
        if not self.are_probabilities:
            above_last = scores[items] - scores[items[-1]]
            top_mean = above_last[: self.k].sum() / self.k
            probabilities = normalised(0.1 + 0.9 * above_last / top_mean)

        predicted = normalised(probabilities @ self.item_categories[items])
        past_categories = self.training_rows[user] @ self.item_categories
        return Candidates(
            items, probabilities, forecast=normalised(100 * predicted + past_categories)
        )


def jitter(user: int, item: int) -> float:
    """Return the fixed factor, from 0.9 to 1.1, by which the user sees the item's price."""
    hashed = ((user * 0x9E3779B1) ^ (item * 0x85EBCA6B)) * 0xC2B2AE35 % 2**32
    return 0.9 + 0.2 * hashed / 2**32


def normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum() if weights.any() else weights
