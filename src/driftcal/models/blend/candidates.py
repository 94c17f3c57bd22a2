"""Each user's candidates, and the raw evidence for each of them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.jit import kernel
from driftcal.compute.selection import keep_best
from driftcal.models.blend.aggregates import PROFILES, TREND, Snapshot

#: A user's candidates are at most so many of their own items and so many by taste. Items that are
#: popular now fill the rest.
CANDIDATES, OWN, BY_TASTE = 300, 100, 150
_POOL = 1000
_SHRINKAGE = 3
_PROFILES = len(PROFILES)
assert _PROFILES == 3, "the kernel spells them out"


class Evidence(NamedTuple):
    #: Users by candidates, padded with -1.
    items: np.ndarray
    #: The place in the snapshot's pairs, or -1 where the user has not had the item.
    pair: np.ndarray
    #: Each is profiles by users by candidates.
    ease: np.ndarray
    walk: np.ndarray
    follow: np.ndarray
    category: np.ndarray


class Gatherer:
    """A kind of signal that is left out proposes no candidates."""

    def __init__(self, snapshot: Snapshot, kinds: frozenset[str]) -> None:
        pairs, categories, trend = snapshot.pairs, snapshot.categories, snapshot.trend
        self.items = items = pairs.shape[1]
        prior = np.ones(items, np.float32)
        if "trend" in kinds:
            recent = trend[1:-1] / trend[1:-1].sum(axis=1, keepdims=True)
            prior = recent.mean(axis=0).astype(np.float32)
        place_in_head = np.full(items, -1, np.int32)
        place_in_head[snapshot.head] = np.arange(len(snapshot.head))
        usual = trend[TREND.index(4)] @ categories
        self.tables = (
            (*_positions(pairs), snapshot.profiles, snapshot.repeats[:, 1].copy()),
            (snapshot.head, place_in_head, snapshot.ease),
            *(
                (*_positions(one), one.data.astype(np.float32, copy=False))
                for one in (snapshot.walk, snapshot.follow, categories)
            ),
            ((usual + 1e-9) / (usual + 1e-9).sum()).astype(np.float32),
            1 / snapshot.shares,
            prior,
            np.argsort(-prior, kind="stable").astype(np.int32),
        )
        self.rules = (
            snapshot.allows_repeats,
            OWN * ("repeats" in kinds),
            BY_TASTE * ("taste" in kinds),
        )

    def __call__(self, users: np.ndarray, barred: np.ndarray | None = None) -> Evidence:
        """`barred` items are never candidates."""
        shape = len(users), min(CANDIDATES, self.items)
        found = np.full((2, *shape), -1, np.int32)
        values = np.zeros((4, _PROFILES, *shape), np.float32)
        barred = np.zeros(self.items, bool) if barred is None else barred
        _gather(users.astype(np.int64), *self.tables, barred, *self.rules, found, values)
        return Evidence(*found, *values)


def _positions(matrix: csr_array) -> tuple[np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False)


@kernel
def _gather(
    users: np.ndarray,
    history: tuple[np.ndarray, ...],
    regression: tuple[np.ndarray, ...],
    walk: tuple[np.ndarray, ...],
    follow: tuple[np.ndarray, ...],
    categories: tuple[np.ndarray, ...],
    usual: np.ndarray,
    rarity: np.ndarray,
    prior: np.ndarray,
    by_prior: np.ndarray,
    barred: np.ndarray,
    allows_repeats: bool,
    own: int,
    by_taste: int,
    found: np.ndarray,
    values: np.ndarray,
) -> None:
    starts, had, profiles, counts = history
    head, place_in_head, ease = regression
    category_starts, category_of, category_share = categories
    items, width = len(prior), found.shape[2]
    by_ease = np.zeros((3, len(head) + 1), np.float32)  # Items outside the head read the last.
    by_walks = np.zeros((items, 8), np.float32)
    liked = np.zeros((len(usual), 3), np.float32)
    pair_of, is_taken = np.full(items, -1, np.int32), barred.copy()
    is_pooled, pool = np.zeros(items, np.bool_), np.empty(items + 1, np.int32)
    shortlist, worth = np.empty(items, np.int32), np.empty(items, np.float32)
    for row, user in enumerate(users):
        first, end = starts[user], starts[user + 1]
        pooled = min(_POOL, items)
        pool[:pooled] = by_prior[:pooled]
        is_pooled[pool[:pooled]] = True
        mass, categorised = np.zeros(3, np.float32), np.zeros(3, np.float32)
        for pair in range(first, end):
            item, short, middle = had[pair], profiles[pair, 0], profiles[pair, 1]
            pair_of[item] = pair
            mass[0], mass[1], mass[2] = mass[0] + short, mass[1] + middle, mass[2] + 1
            if place_in_head[item] >= 0:
                weights = ease[place_in_head[item]]
                for profile in range(3):
                    sums, weight = by_ease[profile], profiles[pair, profile]
                    for other in range(len(weights) if weight > 1e-4 else 0):
                        sums[other] += weight * weights[other]
            for lane, (row_starts, targets, chances) in ((0, walk), (3, follow)):
                for entry in range(np.uint64(row_starts[item]), np.uint64(row_starts[item + 1])):
                    target, chance = np.uint32(targets[entry]), chances[entry]
                    pool[pooled] = target
                    pooled += not is_pooled[target]
                    is_pooled[target] = True
                    by_walks[target, lane] += short * chance
                    by_walks[target, lane + 1] += middle * chance
                    by_walks[target, lane + 2] += chance
            for entry in range(category_starts[item], category_starts[item + 1]):
                for profile in range(3):
                    liked[category_of[entry], profile] += (
                        profiles[pair, profile] * category_share[entry]
                    )
                    categorised[profile] += profiles[pair, profile] * category_share[entry]
        per_mass = np.float32(1) / (mass + np.float32(0.5))
        per_category = np.float32(1) / (categorised + np.float32(_SHRINKAGE))
        size = 0
        if allows_repeats:
            for pair in range(first, end):
                shortlist[size], worth[size] = had[pair], counts[pair]
                size += not barred[had[pair]]
            size = keep_best(shortlist, worth, size, min(own, width))
            found[0, row, :size] = shortlist[:size]
        else:
            is_taken[had[first:end]] = True
        is_taken[found[0, row, :size]] = True
        listed = 0
        for item in pool[: pooled if by_taste else 0]:
            at = np.uint32(item)
            lift = np.float32(0.3) + np.float32(50) * max(
                by_ease[2, place_in_head[at]], np.float32(0)
            )
            lift += (by_walks[at, 1] * per_mass[1] + by_walks[at, 2] * per_mass[2]) * rarity[0, at]
            lift += (by_walks[at, 3] * per_mass[0] + by_walks[at, 4] * per_mass[1]) * rarity[1, at]
            if category_starts[at] < category_starts[at + 1]:
                category = category_of[np.uint32(category_starts[at])]
                lift *= (liked[category, 1] / usual[category] + _SHRINKAGE) * per_category[1]
            shortlist[listed], worth[listed] = item, lift * lift * prior[at]
            listed += not is_taken[at]
        for place in range(keep_best(shortlist, worth, listed, min(by_taste, width - size))):
            found[0, row, size], is_taken[shortlist[place]] = shortlist[place], True
            size += 1
        for item in by_prior:
            if size == width:
                break
            if not is_taken[item]:
                found[0, row, size] = item
                size += 1
        for place in range(size):
            item = found[0, row, place]
            found[1, row, place], is_taken[item] = pair_of[item], barred[item]
            for profile in range(3):
                values[0, profile, row, place] = by_ease[profile, place_in_head[item]]
                values[1, profile, row, place] = (
                    by_walks[item, profile] * per_mass[profile] * rarity[0, item]
                )
                values[2, profile, row, place] = (
                    by_walks[item, 3 + profile] * per_mass[profile] * rarity[1, item]
                )
                mine = everyone = np.float32(0)
                for entry in range(category_starts[item], category_starts[item + 1]):
                    mine += category_share[entry] * liked[category_of[entry], profile]
                    everyone += category_share[entry] * usual[category_of[entry]]
                ratio = (
                    (mine / everyone + _SHRINKAGE) * per_category[profile] if everyone > 0 else 1
                )
                values[3, profile, row, place] = ratio
        by_ease[:] = 0
        for item in pool[:pooled]:
            by_walks[item], is_pooled[item] = 0, False
        for item in had[first:end]:
            pair_of[item], is_taken[item] = -1, barred[item]
            for entry in range(category_starts[item], category_starts[item + 1]):
                liked[category_of[entry]] = 0
