"""The greedy choice of lists at given prices, compiled.

The package's docstring has the objective and the prices, and `reference.py` the plain version.

Five things make it fast, and none changes a list:

- An item changes the KL divergence only in its own categories, so only those are looked at.
- It is lazy greedy. A category gains less from each further item, so a candidate's last computed
  gain bounds its present one, and most candidates are ruled out by that bound.
- The bounds are compared with the best value so far on vectors, sixteen candidates at a time.
- All items with the same single category gain alike, so their bounds are kept exact together.
- Items with equally many categories gain the same from one that they share, so that is cached.

`row` is a user's row in the arrays, and `candidate` a position among that user's candidates.
Positions are cast to unsigned integers, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel, subroutine
from driftcal.compute.simd import (
    LANES,
    at_least,
    filled,
    largest,
    load,
    lowest_bit,
    maximum,
    padded,
    store,
    unfused_sum,
)
from driftcal.compute.sparse import CsrArrays, csr_arrays
from driftcal.compute.top_k import NO_ITEM
from driftcal.rerankers.balanced.candidates import NO_SOLE_CATEGORY, Candidates

#: Each user sees each price moved by up to this share, so that users who are alike can differ.
JITTER = 0.1
#: The gains of items with up to so many categories are cached.
_MAX_CACHED_CATEGORIES = 6
#: In the cache of gains, which are never negative.
_NOT_CACHED = -1.0
#: The bound of a candidate that is in the list, and of padding, so that neither can win.
_RULED_OUT = -np.inf


class Objective(NamedTuple):
    """What the value of a list depends on, besides the user's candidates and the prices."""

    k: int
    #: Probabilities are divided by this, so that a weight or a spread means the same on any log.
    probability_unit: float
    weight_per_nat: float
    smoothing: float
    item_categories: csr_array


def choose_lists(candidates: Candidates, objective: Objective, prices: np.ndarray) -> np.ndarray:
    """Return each user's list at fixed prices."""
    lists = np.full((len(candidates.users), objective.k), NO_ITEM, np.int32)
    _choose_lists(_shortlists(candidates, objective), _kl(candidates, objective), prices, lists)
    return lists


def choose_in_turn(
    candidates: Candidates,
    objective: Objective,
    price_by_exposure: np.ndarray,
    lists: np.ndarray,
    exposure: np.ndarray,
) -> None:
    """Replace each user's list by the best at the prices that the other users' lists set.

    `exposure` is the number of `lists` that hold each item. Both are updated in place.
    """
    shortlists, kl = _shortlists(candidates, objective), _kl(candidates, objective)
    prices = price_by_exposure[exposure]
    _choose_in_turn(shortlists, kl, price_by_exposure, prices, lists, exposure)


class _Shortlists(NamedTuple):
    """The candidates as the kernels take them, with working arrays for the current user."""

    users: np.ndarray
    items: np.ndarray
    probabilities: np.ndarray
    sole_categories: np.ndarray
    #: By place in a list, what a probability counts for there.
    discounts: np.ndarray
    #: The other arrays are by the current user's candidates, and are padded to whole vectors.
    user_probabilities: np.ndarray
    #: What the candidate would add to the list's mean price.
    costs: np.ndarray
    #: An upper bound on its calibration gain less its cost.
    bounds: np.ndarray
    #: That bound together with its discounted probability, at the place that is being filled.
    value_bounds: np.ndarray
    #: Its sole category, for as long as it is not in the list.
    open_categories: np.ndarray


class _KL(NamedTuple):
    """The term weight · KL(p ‖ q), with working arrays for the current user.

    p is the user's forecast. q is the list's distribution over categories, smoothed towards p.
    """

    forecast: CsrArrays
    item_categories: CsrArrays
    weight: float
    smoothing: float
    #: What one item adds to q, over all its categories.
    item_mass: float
    #: By category. Both are meaningful only where p is positive, and `weighted_p` is 0 elsewhere.
    weighted_p: np.ndarray
    q: np.ndarray
    #: By category and by an item's number of categories, what the item would gain there.
    cached_gains: np.ndarray


def _shortlists(candidates: Candidates, objective: Objective) -> _Shortlists:
    width = padded(candidates.items.shape[1])
    return _Shortlists(
        users=candidates.users.astype(np.uint32),
        items=candidates.items,
        probabilities=candidates.probabilities,
        sole_categories=candidates.sole_categories,
        discounts=_discounts(objective.k, objective.probability_unit),
        user_probabilities=np.zeros(width),
        costs=np.empty(width),
        bounds=np.empty(width),
        value_bounds=np.empty(width),
        open_categories=np.empty(width, np.int64),
    )


def _kl(candidates: Candidates, objective: Objective) -> _KL:
    category_count = objective.item_categories.shape[1]
    return _KL(
        forecast=csr_arrays(candidates.forecast),
        item_categories=csr_arrays(objective.item_categories),
        weight=float(objective.weight_per_nat),
        smoothing=float(objective.smoothing),
        item_mass=(1 - objective.smoothing) / objective.k,
        weighted_p=np.zeros(category_count),
        q=np.zeros(category_count),
        cached_gains=np.empty((category_count, _MAX_CACHED_CATEGORIES + 1)),
    )


@kernel
def _discounts(k: int, probability_unit: float) -> np.ndarray:
    """Return NDCG's discounts, scaled so that they take the mean of probabilities in their unit."""
    discounts = 1 / np.log2(np.arange(k) + 2.0)
    return discounts / (discounts.sum() * probability_unit)


@kernel
def _choose_lists(shortlists: _Shortlists, kl: _KL, prices: np.ndarray, lists: np.ndarray) -> None:
    for row in range(len(lists)):
        _choose_list(shortlists, kl, row, prices, lists[row])


@kernel
def _choose_in_turn(
    shortlists: _Shortlists,
    kl: _KL,
    price_by_exposure: np.ndarray,
    prices: np.ndarray,
    lists: np.ndarray,
    exposure: np.ndarray,
) -> None:
    for row in range(len(lists)):
        _change_exposure(lists[row], -1, exposure, price_by_exposure, prices)
        _choose_list(shortlists, kl, row, prices, lists[row])
        _change_exposure(lists[row], +1, exposure, price_by_exposure, prices)


@subroutine
def _change_exposure(
    items: np.ndarray,
    change: int,
    exposure: np.ndarray,
    price_by_exposure: np.ndarray,
    prices: np.ndarray,
) -> None:
    for item in items:
        if item != NO_ITEM:
            exposure[item] += change
            prices[item] = price_by_exposure[exposure[item]]


@subroutine
def _choose_list(
    shortlists: _Shortlists, kl: _KL, row: int, prices: np.ndarray, chosen: np.ndarray
) -> None:
    """Write one user's list to `chosen`."""
    max_gain = _start_calibration(kl, row)
    candidate_count = _price_candidates(shortlists, row, prices, max_gain)
    if kl.weight > 0:
        _bound_sole_categories(shortlists, kl, row, candidate_count)
    length = min(len(chosen), candidate_count)
    for place in range(length):
        best = _best_candidate(shortlists, kl, row, place)
        shortlists.bounds[best], shortlists.open_categories[best] = _RULED_OUT, NO_SOLE_CATEGORY
        if kl.weight > 0:
            _add_to_distribution(shortlists, kl, shortlists.items[row, best], candidate_count)
        _insert_in_order(chosen, place, best)
    for place in range(length):
        chosen[place] = shortlists.items[row, chosen[place]]
    _end_calibration(kl, row)


@subroutine
def _start_calibration(kl: _KL, row: int) -> float:
    """Set p to the user's forecast, and q to that of an empty list. Return a bound on any gain."""
    first, end = kl.forecast.indptr[row], kl.forecast.indptr[row + 1]
    if kl.weight == 0 or first == end:
        return 0.0
    for entry in range(first, end):
        category, p = kl.forecast.indices[entry], kl.forecast.data[entry]
        kl.weighted_p[category] = kl.weight * p
        kl.q[category] = kl.smoothing * p
        _clear_cached_gains(kl, category)
    # No item gains more than one whose categories are exactly the forecast.
    return kl.weight * np.log1p(kl.item_mass / kl.smoothing)


@subroutine
def _price_candidates(
    shortlists: _Shortlists, row: int, prices: np.ndarray, max_gain: float
) -> int:
    """Set each candidate's cost and first bound, and return how many candidates the user has."""
    user, items, k = shortlists.users[row], shortlists.items[row], len(shortlists.discounts)
    count = len(items)
    while count > 0 and items[count - 1] == NO_ITEM:
        count -= 1
    costs, bounds = shortlists.costs, shortlists.bounds
    # The prices are looked up in a loop of their own, so that the next one can run on vectors.
    for candidate in range(count):
        costs[candidate] = prices[np.uint32(items[candidate])]
        shortlists.user_probabilities[candidate] = shortlists.probabilities[row, candidate]
    for candidate in range(count):
        costs[candidate] = costs[candidate] * _jitter(user, np.uint32(items[candidate])) / k
        bounds[candidate] = max_gain - costs[candidate]
    for padding in range(count, len(bounds)):
        bounds[padding] = _RULED_OUT
    return count


@subroutine
def _bound_sole_categories(
    shortlists: _Shortlists, kl: _KL, row: int, candidate_count: int
) -> None:
    """Make the bounds exact for the candidates that have exactly one category."""
    for candidate in range(candidate_count):
        category = shortlists.sole_categories[row, candidate]
        shortlists.open_categories[candidate] = category
        if category != NO_SOLE_CATEGORY:
            gain = _sole_gain(kl, np.uint32(category))
            shortlists.bounds[candidate] = gain - shortlists.costs[candidate]


@subroutine
def _sole_gain(kl: _KL, category: int) -> float:
    """Return the gain of an item that has this category and no other."""
    return _cached_category_gain(kl, category, 1.0, 1) if kl.weighted_p[category] > 0 else 0.0


@subroutine
def _jitter(user: np.uint32, item: np.uint32) -> float:
    """Return a factor within JITTER of 1, from a multiplicative hash of the user and the item."""
    user_hash = np.uint32(user * np.uint32(0x9E3779B1))
    item_hash = np.uint32(item * np.uint32(0x85EBCA6B))
    pair_hash = np.uint32(np.uint32(user_hash ^ item_hash) * np.uint32(0xC2B2AE35))
    return 1 + JITTER * (pair_hash / 2**31 - 1)


@subroutine
def _best_candidate(shortlists: _Shortlists, kl: _KL, row: int, place: int) -> int:
    """Return the candidate that most raises the objective at this place. The first wins a tie."""
    discount, value_bounds = shortlists.discounts[place], shortlists.value_bounds
    best = _most_promising(shortlists, discount)
    if kl.weight == 0:  # Without calibration, a bound is the value itself.
        return best
    best_value = _value(shortlists, kl, row, best, discount)
    for first in range(0, len(value_bounds), LANES):
        lanes = at_least(load(value_bounds, first), best_value)
        while lanes:
            candidate = first + lowest_bit(lanes)
            lanes &= lanes - 1  # This clears the lowest bit.
            value = _value(shortlists, kl, row, candidate, discount)
            if value > best_value or (value == best_value and candidate < best):
                best, best_value = candidate, value
    return best


@subroutine
def _most_promising(shortlists: _Shortlists, discount: float) -> int:
    """Set `value_bounds` for a place with this discount, and return the first of the highest."""
    value_bounds = shortlists.value_bounds
    maxima = filled(value_bounds, -np.inf)
    for first in range(0, len(value_bounds), LANES):
        accuracy = load(shortlists.user_probabilities, first) * discount
        # It must round as `_value` does, or a tie between two candidates could go either way.
        values = unfused_sum(accuracy, load(shortlists.bounds, first))
        store(value_bounds, first, values)
        maxima = maximum(values, maxima)
    highest = largest(maxima)
    for first in range(0, len(value_bounds), LANES):
        lanes = at_least(load(value_bounds, first), highest)
        if lanes:
            return first + lowest_bit(lanes)
    return 0


@subroutine
def _value(shortlists: _Shortlists, kl: _KL, row: int, candidate: int, discount: float) -> float:
    """Return what the candidate would add to the objective, and make its bound exact."""
    position = np.uint32(candidate)
    item = np.uint32(shortlists.items[row, position])
    shortlists.bounds[position] = _net_gain(kl, item, shortlists.costs[position])
    return discount * shortlists.user_probabilities[position] + shortlists.bounds[position]


@subroutine
def _net_gain(kl: _KL, item: np.uint32, cost: float) -> float:
    """Return by how much the item would lower the weighted divergence, less its cost."""
    net_gain = -cost
    first, end = kl.item_categories.indptr[item], kl.item_categories.indptr[item + 1]
    for entry in range(first, end):
        category, share = kl.item_categories.indices[entry], kl.item_categories.data[entry]
        if kl.weighted_p[category] > 0:
            net_gain += _cached_category_gain(kl, category, share, end - first)
    return net_gain


@subroutine
def _cached_category_gain(kl: _KL, category: int, share: float, category_count: int) -> float:
    """An item is split evenly among its categories, so their count stands for its `share`."""
    if category_count > _MAX_CACHED_CATEGORIES:
        return _category_gain(kl, category, share)
    if kl.cached_gains[category, category_count] == _NOT_CACHED:
        kl.cached_gains[category, category_count] = _category_gain(kl, category, share)
    return kl.cached_gains[category, category_count]


@subroutine
def _category_gain(kl: _KL, category: int, share: float) -> float:
    """Return the rise in weight · p · log q from an item with this share in the category."""
    return kl.weighted_p[category] * np.log(1 + kl.item_mass * share / kl.q[category])


@subroutine
def _add_to_distribution(shortlists: _Shortlists, kl: _KL, item: int, candidate_count: int) -> None:
    """Add each category of a pick to q, and lower the bounds of the candidates with that one."""
    bounds, costs = shortlists.bounds, shortlists.costs
    for entry in range(kl.item_categories.indptr[item], kl.item_categories.indptr[item + 1]):
        category = kl.item_categories.indices[entry]
        kl.q[category] += kl.item_mass * kl.item_categories.data[entry]
        _clear_cached_gains(kl, category)
        gain = _sole_gain(kl, category)
        for candidate in range(candidate_count):
            # Reading and writing every bound lets the loop run on vectors.
            lowered, bound = gain - costs[candidate], bounds[candidate]
            is_alike = shortlists.open_categories[candidate] == category
            bounds[candidate] = lowered if is_alike else bound


@subroutine
def _clear_cached_gains(kl: _KL, category: int) -> None:
    for category_count in range(_MAX_CACHED_CATEGORIES + 1):
        kl.cached_gains[category, category_count] = _NOT_CACHED


@subroutine
def _insert_in_order(picked: np.ndarray, size: int, candidate: int) -> None:
    """Add a candidate to the first `size` that were picked, which are in the model's order."""
    place = size
    while place > 0 and picked[place - 1] > candidate:
        picked[place] = picked[place - 1]
        place -= 1
    picked[place] = candidate


@subroutine
def _end_calibration(kl: _KL, row: int) -> None:
    """Set p back to zero for the next user."""
    for entry in range(kl.forecast.indptr[row], kl.forecast.indptr[row + 1]):
        kl.weighted_p[kl.forecast.indices[entry]] = 0
