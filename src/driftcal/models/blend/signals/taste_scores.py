"""The kernel of the signal `taste`: from a user's profiles to their candidates and scores.

With `x` for one profile, a row of weights over the items, the four scores of an item are:

    ease     = x @ EASE
    walk     = x @ WALK / (sum(x) + 0.5) / the item's share of all popularity
    follow   = x @ FOLLOW / (sum(x) + 0.5) / the item's share of all popularity
    category = (x's weight in the item's categories / everyone's share of them + 3)
               / (x's weight in all categories + 3)

The last three are lifts: 1 means that the item is as likely for this user as for anyone.
tests/models/blend/test_signals.py has the same in plain NumPy.

Indices are cast to unsigned types in the innermost loops, which spares Numba's check for negative
ones.
"""

from typing import NamedTuple

import numpy as np

from driftcal.compute.jit import inline, kernel
from driftcal.compute.selection import keep_best
from driftcal.compute.sparse import CsrArrays
from driftcal.models.blend.candidates import (
    Candidates,
    Lists,
    Prior,
    append,
    close_list,
    open_list,
)

#: A profile is a user's items, weighted by their ages at one of these half-lives.
PROFILE_HALF_LIVES = (1 / 4, 2, np.inf)
SHORT, MEDIUM, LONG = range(len(PROFILE_HALF_LIVES))
_PROFILE_COUNT = len(PROFILE_HALF_LIVES)
#: EASE's scores are multiplied by this before they are used beside the lifts.
EASE_SCALE = 50
#: Candidates are chosen from a pool: so many items by prior, and all that one step reaches.
POOL_BY_PRIOR = 1000
#: An item's affinity starts from this, so that the prior orders items that nothing speaks for.
_BASE_AFFINITY = 0.3
#: These weights are added to a profile's, so that a few items give only cautious lifts.
_STEP_SHRINKAGE, _CATEGORY_SHRINKAGE = 0.5, 3
#: EASE skips the items that weigh no more than this in a profile, to save time.
_NEGLIGIBLE_WEIGHT = 1e-4
#: The first column of each model in `_Sums.steps`. A row is padded to 32 bytes.
_WALK, _FOLLOW, _STEP_COLUMNS = 0, _PROFILE_COUNT, 8


class Profiles(NamedTuple):
    #: Where each user's pairs start, and each pair's item.
    starts: np.ndarray
    items: np.ndarray
    #: Pairs by profiles.
    weights: np.ndarray


class Ease(NamedTuple):
    #: Each item's row and column in `weights`, or -1.
    places: np.ndarray
    weights: np.ndarray


class TasteModels(NamedTuple):
    profiles: Profiles
    ease: Ease
    #: Items by items, with the probability of each step, and 1 over each item's share.
    walk: CsrArrays
    walk_inverse_share: np.ndarray
    follow: CsrArrays
    follow_inverse_share: np.ndarray
    #: Items by categories, and everyone's share of each category.
    categories: CsrArrays
    category_shares: np.ndarray


class TasteScores(NamedTuple):
    """Each is profiles by users by candidates."""

    ease: np.ndarray
    walk: np.ndarray
    follow: np.ndarray
    category: np.ndarray


class _Sums(NamedTuple):
    """The products of one user's profiles with each model. They are cleared for the next user."""

    #: Profiles by EASE's items, with a last column of zeros that all other items read.
    ease: np.ndarray
    #: Items by the profiles of `walk` and then of `follow`, so that one item is one read of memory.
    steps: np.ndarray
    #: Categories by profiles.
    categories: np.ndarray
    #: For each profile, 1 over the denominators in the formulas above.
    step_scale: np.ndarray
    category_scale: np.ndarray


class _Pool(NamedTuple):
    """The items among which one user's candidates are chosen. Its size is passed beside it."""

    items: np.ndarray
    has_item: np.ndarray
    #: Room for the items that the user's list can take, and for the value of each.
    eligible: np.ndarray
    values: np.ndarray


def choose_and_score(models: TasteModels, candidates: Candidates, count: int) -> TasteScores:
    """Add `count` items by taste to each list, fill it up by prior, and score all of its items."""
    item_count = len(candidates.prior.weights)
    sums = _Sums(
        ease=np.zeros((_PROFILE_COUNT, len(models.ease.weights) + 1), np.float32),
        steps=np.zeros((item_count, _STEP_COLUMNS), np.float32),
        categories=np.zeros((len(models.category_shares), _PROFILE_COUNT), np.float32),
        step_scale=np.empty(_PROFILE_COUNT, np.float32),
        category_scale=np.empty(_PROFILE_COUNT, np.float32),
    )
    pool = _Pool(
        items=np.empty(item_count + 1, np.int32),  # `_add_steps` writes one place past the last.
        has_item=np.zeros(item_count, bool),
        eligible=np.empty(item_count, np.int32),
        values=np.empty(item_count, np.float32),
    )
    shape = len(TasteScores._fields), _PROFILE_COUNT, *candidates.items.shape
    scores = TasteScores(*np.zeros(shape, np.float32))
    _choose_and_score(models, candidates.lists, candidates.prior, count, sums, pool, scores)
    return scores


@kernel
def _choose_and_score(
    models: TasteModels,
    lists: Lists,
    prior: Prior,
    count: int,
    sums: _Sums,
    pool: _Pool,
    scores: TasteScores,
) -> None:
    for row, user in enumerate(lists.users):
        first, end = models.profiles.starts[user], models.profiles.starts[user + 1]
        items, weights = models.profiles.items[first:end], models.profiles.weights[first:end]

        _sum_ease(models.ease, items, weights, sums)
        _sum_categories(models.categories, items, weights, sums)
        pool_size = _start_pool(prior, pool)
        pool_size = _sum_steps(models, items, weights, sums, pool, pool_size)

        open_list(lists, row)
        eligible_count = _value_pool(models, prior, sums, pool, pool_size, lists.is_excluded)
        room = min(count, lists.items.shape[1] - lists.sizes[row])
        chosen_count = keep_best(pool.eligible, pool.values, eligible_count, room)
        append(lists, row, pool.eligible[:chosen_count])
        append(lists, row, prior.order)
        close_list(lists, row)

        listed = lists.items[row, : lists.sizes[row]]
        _score_by_items(models, sums, listed, scores, row)
        _score_by_categories(models, sums, listed, scores, row)
        _clear(models.categories, items, sums, pool, pool_size)


@inline
def _sum_ease(ease: Ease, items: np.ndarray, weights: np.ndarray, sums: _Sums) -> None:
    """Multiply the profiles by EASE's weights."""
    for pair, item in enumerate(items):
        if ease.places[item] < 0:
            continue
        ease_row = ease.weights[ease.places[item]]
        for profile in range(_PROFILE_COUNT):
            totals, weight = sums.ease[profile], weights[pair, profile]
            if weight > _NEGLIGIBLE_WEIGHT:
                for place in range(len(ease_row)):
                    totals[place] += weight * ease_row[place]


@inline
def _sum_categories(
    categories: CsrArrays, items: np.ndarray, weights: np.ndarray, sums: _Sums
) -> None:
    """Add up each profile's weight in each category, and in all of them."""
    for profile in range(_PROFILE_COUNT):
        total = np.float32(0)
        for pair, item in enumerate(items):
            for entry in range(categories.indptr[item], categories.indptr[item + 1]):
                weight = weights[pair, profile] * categories.data[entry]
                sums.categories[categories.indices[entry], profile] += weight
                total += weight
        sums.category_scale[profile] = np.float32(1) / (total + np.float32(_CATEGORY_SHRINKAGE))


@inline
def _start_pool(prior: Prior, pool: _Pool) -> int:
    """Put the items of the highest prior in the pool, and return its size."""
    pool_size = min(POOL_BY_PRIOR, len(prior.order))
    for place in range(pool_size):
        pool.items[place] = prior.order[place]
        pool.has_item[np.uint32(prior.order[place])] = True
    return pool_size


@inline
def _sum_steps(
    models: TasteModels,
    items: np.ndarray,
    weights: np.ndarray,
    sums: _Sums,
    pool: _Pool,
    pool_size: int,
) -> int:
    """Take one step of `walk` and of `follow` from the profiles, and return the pool's new size."""
    for pair, item in enumerate(items):
        pool_size = _add_steps(models.walk, _WALK, item, weights[pair], sums, pool, pool_size)
        pool_size = _add_steps(models.follow, _FOLLOW, item, weights[pair], sums, pool, pool_size)
    for profile in range(_PROFILE_COUNT):
        total = np.float32(0)
        for pair in range(len(items)):
            total += weights[pair, profile]
        sums.step_scale[profile] = np.float32(1) / (total + np.float32(_STEP_SHRINKAGE))
    return pool_size


@inline
def _add_steps(
    transitions: CsrArrays,
    column: int,
    item: int,
    weights: np.ndarray,
    sums: _Sums,
    pool: _Pool,
    pool_size: int,
) -> int:
    """Add the steps from one item to the sums and their targets to the pool. Return its size."""
    short, medium, long = weights[SHORT], weights[MEDIUM], weights[LONG]
    first, end = transitions.indptr[item], transitions.indptr[item + 1]
    for entry in range(np.uint64(first), np.uint64(end)):
        target, probability = np.uint32(transitions.indices[entry]), transitions.data[entry]
        sums.steps[target, column + SHORT] += short * probability
        sums.steps[target, column + MEDIUM] += medium * probability
        sums.steps[target, column + LONG] += long * probability
        # Writing always, and keeping only new items, spares a branch that the CPU cannot predict.
        pool.items[np.uint64(pool_size)] = target
        pool_size += not pool.has_item[target]
        pool.has_item[target] = True
    return pool_size


@inline
def _value_pool(
    models: TasteModels,
    prior: Prior,
    sums: _Sums,
    pool: _Pool,
    pool_size: int,
    is_excluded: np.ndarray,
) -> int:
    """Give each eligible item of the pool a value, and return how many there are.

    The value is the item's prior times its squared affinity, which is a fixed, rough mix of the
    four scores. It only chooses the candidates, and the ranker then learns the proper mix.
    """
    steps, scale, categories = sums.steps, sums.step_scale, models.categories
    eligible_count = 0
    for place in range(pool_size):
        item = np.uint32(pool.items[place])
        ease = max(sums.ease[LONG, models.ease.places[item]], np.float32(0))
        walk = steps[item, _WALK + MEDIUM] * scale[MEDIUM] + steps[item, _WALK + LONG] * scale[LONG]
        follow = (
            steps[item, _FOLLOW + SHORT] * scale[SHORT]
            + steps[item, _FOLLOW + MEDIUM] * scale[MEDIUM]
        )
        affinity = np.float64(
            np.float32(_BASE_AFFINITY)
            + np.float32(EASE_SCALE) * ease
            + walk * models.walk_inverse_share[item]
            + follow * models.follow_inverse_share[item]
        )
        if categories.indptr[item] < categories.indptr[item + 1]:
            first_category = categories.indices[np.uint32(categories.indptr[item])]
            ratio = sums.categories[first_category, MEDIUM] / models.category_shares[first_category]
            affinity *= (ratio + _CATEGORY_SHRINKAGE) * sums.category_scale[MEDIUM]
        pool.eligible[eligible_count] = item
        pool.values[eligible_count] = affinity * affinity * prior.weights[item]
        eligible_count += not is_excluded[item]  # As in `_add_steps`, this spares a branch.
    return eligible_count


@inline
def _score_by_items(
    models: TasteModels, sums: _Sums, listed: np.ndarray, scores: TasteScores, row: int
) -> None:
    """Write the scores `ease`, `walk` and `follow` of one user's candidates."""
    for place, item in enumerate(listed):
        for profile in range(_PROFILE_COUNT):
            walk = sums.steps[item, _WALK + profile] * sums.step_scale[profile]
            follow = sums.steps[item, _FOLLOW + profile] * sums.step_scale[profile]
            scores.ease[profile, row, place] = sums.ease[profile, models.ease.places[item]]
            scores.walk[profile, row, place] = walk * models.walk_inverse_share[item]
            scores.follow[profile, row, place] = follow * models.follow_inverse_share[item]


@inline
def _score_by_categories(
    models: TasteModels, sums: _Sums, listed: np.ndarray, scores: TasteScores, row: int
) -> None:
    """Write the score `category` of one user's candidates. It is 1 for an item without any."""
    categories = models.categories
    for place, item in enumerate(listed):
        for profile in range(_PROFILE_COUNT):
            of_user = of_everyone = np.float32(0)
            for entry in range(categories.indptr[item], categories.indptr[item + 1]):
                category, share = categories.indices[entry], categories.data[entry]
                of_user += share * sums.categories[category, profile]
                of_everyone += share * models.category_shares[category]
            lift = 1.0
            if of_everyone > 0:
                lift = (of_user / of_everyone + _CATEGORY_SHRINKAGE) * sums.category_scale[profile]
            scores.category[profile, row, place] = lift


@inline
def _clear(
    categories: CsrArrays, items: np.ndarray, sums: _Sums, pool: _Pool, pool_size: int
) -> None:
    """Clear what one user has touched, which is faster than clearing a large catalogue."""
    sums.ease[:] = 0
    for place in range(pool_size):
        pooled = np.uint32(pool.items[place])
        pool.has_item[pooled] = False
        for column in range(_STEP_COLUMNS):
            sums.steps[pooled, column] = 0
    for item in items:
        for entry in range(categories.indptr[item], categories.indptr[item + 1]):
            sums.categories[categories.indices[entry]] = 0
