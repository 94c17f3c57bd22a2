"""`balanced`'s greedy choice of a list at given prices, and the prices at which choices settle."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from driftcal.compute.jit import kernel
from driftcal.compute.top_k import NO_ITEM

ROUNDS = 4
#: A price is half of `spread`, times this power of the share of lists that hold the item.
POWER = 1 / 3
#: Each user sees each price moved by up to this share, so that users who are alike can differ.
JITTER = 0.1
_KNOWN = 7


class Offers(NamedTuple):
    users: np.ndarray
    #: Users by candidates, best first and padded with NO_ITEM, and their probabilities.
    items: np.ndarray
    chances: np.ndarray
    #: Users by categories.
    forecast: csr_array

    @classmethod
    def joined(cls, parts: Sequence["Offers"]) -> "Offers":
        users, items, chances, forecasts = zip(*parts, strict=True)
        return cls(
            np.concatenate(users),
            np.vstack(items),
            np.vstack(chances),
            vstack(forecasts, format="csr"),
        )


class Rules(NamedTuple):
    categories: csr_array
    k: int
    #: Probabilities are divided by it.
    unit: float
    #: Of a nat of miscalibration.
    weight: float
    spread: float
    smoothing: float


def choose(offers: Offers, rules: Rules, prices: np.ndarray) -> np.ndarray:
    lists = np.full((len(offers.users), rules.k), NO_ITEM, np.int32)
    _pass(offers, rules, prices, lists, np.empty(0), np.empty(0))
    return lists


def equilibrium(offers: Offers, rules: Rules) -> np.ndarray:
    """Users choose anew in turn, and each choice moves the prices before the next user's.

    Calibration is part of every choice, so it cannot undo the prices afterwards.
    """
    items, users = rules.categories.shape[0], len(offers.users)
    prices, holders, shares = np.zeros((3, items))
    if rules.spread == 0:
        return prices
    lists = np.full((users, rules.k), NO_ITEM, np.int32)
    price_by_holders = rules.spread / 2 * (np.arange(users + 1) / users) ** POWER
    for number in range(ROUNDS):
        _pass(offers, rules, prices, lists, holders, price_by_holders)
        if number >= ROUNDS // 2:
            shares += holders / users / (ROUNDS - ROUNDS // 2)
    return rules.spread / 2 * shares**POWER


def _pass(offers: Offers, rules: Rules, *state: np.ndarray) -> None:
    forecast, categories = (
        (
            one.indptr.astype(np.int64),
            one.indices.astype(np.int64),
            one.data.astype(np.float64, copy=False),
        )
        for one in (offers.forecast, rules.categories)
    )
    numbers = tuple(map(float, (rules.unit, rules.weight, rules.smoothing, JITTER)))
    users, count = offers.users.astype(np.uint32), rules.categories.shape[1]
    _choose(users, offers.items, offers.chances, forecast, categories, count, numbers, *state)


@kernel
def _choose(
    users: np.ndarray,
    items: np.ndarray,
    chances: np.ndarray,
    forecast: tuple[np.ndarray, ...],
    categories: tuple[np.ndarray, ...],
    category_count: int,
    numbers: tuple[float, ...],
    prices: np.ndarray,
    lists: np.ndarray,
    holders: np.ndarray,
    price_by_holders: np.ndarray,
) -> None:
    """A category gains less from each further item, so an old value bounds the present one."""
    forecast_starts, forecast_categories, forecast_shares = forecast
    starts, category_of, share_of = categories
    unit, weight, smoothing, jitter = numbers
    k, moves_prices = lists.shape[1], len(holders) > 0
    wanted, held = np.zeros(category_count), np.zeros(category_count)
    # By category and by an item's number of categories, what the item gains there, or -1.
    gains = np.empty((category_count, _KNOWN + 1))
    discounts = 1 / np.log2(np.arange(k) + 2.0)
    discounts /= discounts.sum() * unit
    cost, bound = np.empty(items.shape[1]), np.empty(items.shape[1])
    picks, slot = np.empty(k, np.int64), (1 - smoothing) / k
    for row in range(len(users)):
        for item in lists[row, : k * moves_prices]:
            if item >= 0:
                holders[item] -= 1
                prices[item] = price_by_holders[int(holders[item])]
        liked = range(forecast_starts[row], forecast_starts[row + 1] if weight > 0 else 0)
        for entry in liked:
            category = forecast_categories[entry]
            wanted[category] = weight * forecast_shares[entry]
            held[category], gains[category] = smoothing * forecast_shares[entry], -1
        # No item gains more than if it brought the whole forecast into an empty list.
        most = weight * np.log1p(slot / smoothing) if len(liked) else 0.0
        size, salt = 0, np.uint32(users[row] * np.uint32(0x9E3779B1))
        while size < items.shape[1] and items[row, size] >= 0:
            item = np.uint32(items[row, size])
            mixed = np.uint32(
                np.uint32(salt ^ np.uint32(item * np.uint32(0x85EBCA6B))) * np.uint32(0xC2B2AE35)
            )
            cost[size] = prices[item] * (1 + jitter * (mixed / 2**31 - 1)) / k
            bound[size] = most - cost[size]
            size += 1
        for place in range(min(k, size)):
            best, best_value = 0, -np.inf
            for candidate in range(np.uint64(size)):
                accuracy = discounts[place] * chances[row, candidate]
                if accuracy + bound[candidate] > best_value:
                    value, item = -cost[candidate], np.uint32(items[row, candidate])
                    first, end = np.uint64(starts[item]), np.uint64(starts[item + 1])
                    count = min(end - first, np.uint64(_KNOWN))
                    for entry in range(first, end if weight > 0 else first):
                        category = np.uint64(category_of[entry])
                        if wanted[category] > 0:
                            if gains[category, count] < 0 or count == _KNOWN:
                                growth = slot * share_of[entry] / held[category]
                                gains[category, count] = wanted[category] * np.log(1 + growth)
                            value += gains[category, count]
                    bound[candidate] = value
                    if accuracy + value > best_value:
                        best, best_value = int(np.int64(candidate)), accuracy + value
            picks[place], bound[best], item = best, -np.inf, np.uint32(items[row, best])
            for entry in range(starts[item], starts[item + 1]):
                held[category_of[entry]] += slot * share_of[entry]
                gains[category_of[entry]] = -1
            if moves_prices:
                holders[item] += 1
                prices[item] = price_by_holders[int(holders[item])]
        picks[: min(k, size)].sort()
        for place in range(min(k, size)):
            lists[row, place] = items[row, picks[place]]
        for entry in liked:
            wanted[forecast_categories[entry]] = 0
