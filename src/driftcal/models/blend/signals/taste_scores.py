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

from driftcal.compute.jit import kernel, subroutine
from driftcal.compute.selection import keep_best_packed, packed
from driftcal.compute.simd import LANES, prefetch
from driftcal.compute.sparse import CsrArrays
from driftcal.models.blend.candidates import (
    Candidates,
    Lists,
    Prior,
    append,
    close_list,
    open_list,
)
from driftcal.models.blend.signals.neighbours import MAX_NEIGHBOURS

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
#: The first column of each model in `_Sums.steps`.
_WALK, _FOLLOW, _STEP_COLUMNS = 0, _PROFILE_COUNT, 2 * _PROFILE_COUNT
#: The slot of every item that is not in the pool. Its sums stay zero.
_NO_SLOT = 0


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

    #: Profiles by EASE's items, with a first column of zeros that all other items read.
    ease: np.ndarray
    #: The pool's slots by the profiles of `walk` and then of `follow`.
    steps: np.ndarray
    #: Categories by profiles.
    categories: np.ndarray
    #: For each profile, 1 over the denominators in the formulas above.
    step_scale: np.ndarray
    category_scale: np.ndarray


class _Pool(NamedTuple):
    """The items among which one user's candidates are chosen.

    They get slots from 1 on as they are reached, so that their sums lie close together in memory
    however large the catalogue is. The first free slot is passed beside the pool, as `end`.
    """

    #: The item in each slot, and the slot of each item.
    items: np.ndarray
    slots: np.ndarray
    #: By slot, the two factors of the item's affinity.
    affinities: np.ndarray
    category_lifts: np.ndarray
    #: Room for the items that the user's list can take, each packed with its value.
    eligible: np.ndarray


def choose_and_score(models: TasteModels, candidates: Candidates, count: int) -> TasteScores:
    """Add `count` items by taste to each list, fill it up by prior, and score all of its items."""
    item_count, category_count = len(candidates.prior.weights), len(models.category_shares)
    starts, users = models.profiles.starts, candidates.users
    longest_profile = int((starts[users + 1] - starts[users]).max(initial=0))
    most_items = min(item_count, POOL_BY_PRIOR + 2 * MAX_NEIGHBOURS * longest_profile)
    slot_count = most_items + 2  # With `_NO_SLOT`, and one that `_add_steps` writes past the last.
    sums = _Sums(
        ease=np.zeros((_PROFILE_COUNT, len(models.ease.weights) + 1), np.float32),
        steps=np.zeros((slot_count, _STEP_COLUMNS), np.float32),
        categories=np.zeros((category_count, _PROFILE_COUNT), np.float32),
        step_scale=np.empty(_PROFILE_COUNT, np.float32),
        category_scale=np.empty(_PROFILE_COUNT, np.float32),
    )
    pool = _Pool(
        items=np.empty(slot_count, np.uint32),
        slots=np.zeros(item_count, np.uint32),
        affinities=np.empty(slot_count, np.float32),
        category_lifts=np.empty(slot_count, np.float64),
        eligible=np.empty(slot_count, np.int64),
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
        pairs = slice(models.profiles.starts[user], models.profiles.starts[user + 1])
        items, weights = models.profiles.items[pairs], models.profiles.weights[pairs]

        _sum_ease(models.ease, items, weights, sums)
        _sum_categories(models.categories, items, weights, sums)
        end = _start_pool(prior, pool)
        end = _sum_steps(models, items, weights, sums, pool, end)

        open_list(lists, row)
        eligible_count = _value_pool(models, prior, sums, pool, end, lists.is_excluded)
        room = min(count, lists.items.shape[1] - lists.sizes[row])
        chosen_count = keep_best_packed(pool.eligible, eligible_count, room)
        append(lists, row, pool.eligible[:chosen_count])
        append(lists, row, prior.order)
        close_list(lists, row)

        listed = lists.items[row, : lists.sizes[row]]
        _score_by_items(models, sums, pool, listed, scores, row)
        _score_by_categories(models, sums, listed, scores, row)
        _clear(models.categories, items, sums, pool, end)


@subroutine
def _sum_ease(ease: Ease, items: np.ndarray, weights: np.ndarray, sums: _Sums) -> None:
    """Multiply the profiles by EASE's weights."""
    for pair, item in enumerate(items):
        if ease.places[item] < 0:
            continue
        ease_row = ease.weights[ease.places[item]]
        for profile in range(_PROFILE_COUNT):
            totals, weight = sums.ease[profile, 1:], weights[pair, profile]
            if weight > _NEGLIGIBLE_WEIGHT:
                for place in range(len(ease_row)):
                    totals[place] += weight * ease_row[place]


@subroutine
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


@subroutine
def _start_pool(prior: Prior, pool: _Pool) -> int:
    """Put the items of the highest prior in the pool, and return its end."""
    end = min(POOL_BY_PRIOR, len(prior.order)) + 1
    for slot in range(1, end):
        item = np.uint32(prior.order[slot - 1])
        pool.items[slot], pool.slots[item] = item, slot
    return end


@subroutine
def _sum_steps(
    models: TasteModels, items: np.ndarray, weights: np.ndarray, sums: _Sums, pool: _Pool, end: int
) -> int:
    """Take one step of `walk` and of `follow` from the profiles, and return the pool's new end."""
    for pair, item in enumerate(items):
        next_item = items[min(pair + 1, len(items) - 1)]
        _prefetch_steps(models.walk, next_item)
        _prefetch_steps(models.follow, next_item)
        end = _add_steps(models.walk, _WALK, item, weights[pair], sums, pool, end)
        end = _add_steps(models.follow, _FOLLOW, item, weights[pair], sums, pool, end)
    for profile in range(_PROFILE_COUNT):
        total = np.float32(0)
        for pair in range(len(items)):
            total += weights[pair, profile]
        sums.step_scale[profile] = np.float32(1) / (total + np.float32(_STEP_SHRINKAGE))
    return end


@subroutine
def _prefetch_steps(transitions: CsrArrays, item: int) -> None:
    """Ask the CPU for an item's steps, which are seldom in its cache."""
    first, end = np.int64(transitions.indptr[item]), np.int64(transitions.indptr[item + 1])
    for entry in range(first, end, LANES):
        prefetch(transitions.indices, entry)
        prefetch(transitions.data, entry)


@subroutine
def _add_steps(
    transitions: CsrArrays,
    column: int,
    item: int,
    weights: np.ndarray,
    sums: _Sums,
    pool: _Pool,
    end: int,
) -> int:
    """Add the steps from one item to the sums and their targets to the pool. Return its end."""
    short, medium, long = weights[SHORT], weights[MEDIUM], weights[LONG]
    for entry in range(
        np.uint64(transitions.indptr[item]), np.uint64(transitions.indptr[item + 1])
    ):
        target, probability = np.uint32(transitions.indices[entry]), transitions.data[entry]
        # Writing always, and keeping only new items, spares a branch that the CPU cannot predict.
        is_new = pool.slots[target] == _NO_SLOT
        slot = np.uint32(pool.slots[target] + is_new * end)
        pool.items[np.uint64(end)], pool.slots[target] = target, slot
        end += is_new
        sums.steps[slot, column + SHORT] += short * probability
        sums.steps[slot, column + MEDIUM] += medium * probability
        sums.steps[slot, column + LONG] += long * probability
    return end


@subroutine
def _value_pool(
    models: TasteModels, prior: Prior, sums: _Sums, pool: _Pool, end: int, is_excluded: np.ndarray
) -> int:
    """Give each eligible item of the pool a value, and return how many there are.

    The value is the item's prior times its squared affinity, which is a fixed, rough mix of the
    four scores. It only chooses the candidates, and the ranker then learns the proper mix.
    """
    # Three short loops are faster than a long one, as the CPU waits for more items at a time.
    _set_affinities(models, sums, pool, end)
    _set_category_lifts(models, sums, pool, end)
    eligible_count = 0
    for slot in range(np.uint64(1), np.uint64(end)):
        item, affinity = pool.items[slot], pool.affinities[slot] * pool.category_lifts[slot]
        value = np.float32(affinity * affinity * prior.weights[item])
        pool.eligible[np.uint64(eligible_count)] = packed(item, value)
        eligible_count += not is_excluded[item]  # As in `_add_steps`, this spares a branch.
    return eligible_count


@subroutine
def _set_affinities(models: TasteModels, sums: _Sums, pool: _Pool, end: int) -> None:
    steps, by_ease = sums.steps, sums.ease[LONG]
    short, medium, long = sums.step_scale[SHORT], sums.step_scale[MEDIUM], sums.step_scale[LONG]
    for slot in range(np.uint64(1), np.uint64(end)):
        item = pool.items[slot]
        ease = max(by_ease[np.uint32(models.ease.places[item] + 1)], np.float32(0))
        walk = steps[slot, _WALK + MEDIUM] * medium + steps[slot, _WALK + LONG] * long
        follow = steps[slot, _FOLLOW + SHORT] * short + steps[slot, _FOLLOW + MEDIUM] * medium
        pool.affinities[slot] = (
            np.float32(_BASE_AFFINITY)
            + np.float32(EASE_SCALE) * ease
            + walk * models.walk_inverse_share[item]
            + follow * models.follow_inverse_share[item]
        )


@subroutine
def _set_category_lifts(models: TasteModels, sums: _Sums, pool: _Pool, end: int) -> None:
    """Give each item the lift of its first category by the medium profile, or 1 if it has none."""
    categories, scale = models.categories, sums.category_scale[MEDIUM]
    for slot in range(np.uint64(1), np.uint64(end)):
        item, lift = pool.items[slot], 1.0
        if categories.indptr[item] < categories.indptr[np.uint32(item + 1)]:
            category = categories.indices[categories.indptr[item]]
            ratio = sums.categories[category, MEDIUM] / models.category_shares[category]
            lift = (ratio + _CATEGORY_SHRINKAGE) * scale
        pool.category_lifts[slot] = lift


@subroutine
def _score_by_items(
    models: TasteModels, sums: _Sums, pool: _Pool, listed: np.ndarray, scores: TasteScores, row: int
) -> None:
    """Write the scores `ease`, `walk` and `follow` of one user's candidates."""
    for place in range(len(listed)):
        item = np.uint32(listed[place])
        slot, ease_column = pool.slots[item], np.uint32(models.ease.places[item] + 1)
        for profile in range(_PROFILE_COUNT):
            walk = sums.steps[slot, _WALK + profile] * sums.step_scale[profile]
            follow = sums.steps[slot, _FOLLOW + profile] * sums.step_scale[profile]
            scores.ease[profile, row, place] = sums.ease[profile, ease_column]
            scores.walk[profile, row, place] = walk * models.walk_inverse_share[item]
            scores.follow[profile, row, place] = follow * models.follow_inverse_share[item]


@subroutine
def _score_by_categories(
    models: TasteModels, sums: _Sums, listed: np.ndarray, scores: TasteScores, row: int
) -> None:
    """Write the score `category` of one user's candidates. It is 1 for an item without any."""
    categories = models.categories
    for place in range(len(listed)):
        item = np.uint32(listed[place])
        first, end = np.uint64(categories.indptr[item]), np.uint64(categories.indptr[item + 1])
        for profile in range(_PROFILE_COUNT):
            of_user = of_everyone = np.float32(0)
            for entry in range(first, end):
                category, share = np.uint32(categories.indices[entry]), categories.data[entry]
                of_user += share * sums.categories[category, profile]
                of_everyone += share * models.category_shares[category]
            lift = 1.0
            if of_everyone > 0:
                lift = (of_user / of_everyone + _CATEGORY_SHRINKAGE) * sums.category_scale[profile]
            scores.category[profile, row, place] = lift


@subroutine
def _clear(categories: CsrArrays, items: np.ndarray, sums: _Sums, pool: _Pool, end: int) -> None:
    """Clear what one user has touched, which is faster than clearing a large catalogue."""
    for profile in range(_PROFILE_COUNT):
        for column in range(sums.ease.shape[1]):
            sums.ease[profile, column] = 0
    for slot in range(np.uint64(1), np.uint64(end)):
        pool.slots[pool.items[slot]] = _NO_SLOT
        for column in range(_STEP_COLUMNS):
            sums.steps[slot, column] = 0
    for item in items:
        for entry in range(categories.indptr[item], categories.indptr[item + 1]):
            for profile in range(_PROFILE_COUNT):
                sums.categories[categories.indices[entry], profile] = 0
