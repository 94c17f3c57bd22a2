"""All that the signals need at one cut-off, from the rows before it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.products import gram
from driftcal.compute.sparse import from_sorted
from driftcal.models.blend.signals.neighbours import Trails
from driftcal.models.ease import regression
from driftcal.protocols.tasks.past import Past

#: Half-lives, in periods.
TREND = (1 / 64, 1 / 16, 1 / 4, 1, 4, np.inf)
PROFILES = (1 / 4, 2, np.inf)
REPEATS = (1, 4, np.inf)
HEAD_ITEMS, REGULARIZATION = 2000, 250
_ANY_GAP = np.where(np.arange(-200, 201) == 0, 0.0, 1.0)
_GAPS = np.arange(-10, 11)
_SMALL_GAP = np.where(_GAPS > 0, 1, 0.5) * (_GAPS != 0) / np.abs(_GAPS).clip(1) ** 0.5


def decayed(age: np.ndarray, half_life: float) -> np.ndarray:
    """The floor keeps products of weights within the range in which float32 is fast."""
    if half_life == np.inf:
        return np.ones(len(age))
    power = age / -half_life
    return np.exp2(power.clip(min=-30, out=power), out=power)


@dataclass
class Snapshot:
    """Users and items are numbered among those that have a row. A pair is a user's item."""

    allows_repeats: bool
    #: Users by items, and each pair's weight in each profile.
    pairs: csr_array
    profiles: np.ndarray
    #: Pairs by their decayed counts and the ages of their last and first row.
    repeats: np.ndarray
    #: Items by their decayed counts of users, and the ages of their first and last row.
    trend: np.ndarray
    ages: np.ndarray
    #: Each item's share of all pairs, and of those in the last few periods.
    shares: np.ndarray
    #: EASE among the most popular items, and two walks among all.
    head: np.ndarray
    ease: np.ndarray
    walk: csr_array
    follow: csr_array
    categories: csr_array

    @cached_property
    def is_head(self) -> np.ndarray:
        return np.isin(np.arange(self.pairs.shape[1]), self.head).astype(np.float32)

    @classmethod
    def of(cls, past: Past, categories: csr_array | None, is_timeless: bool = False) -> "Snapshot":
        pairs, pair_age, repeats, ages = _collapsed(past, is_timeless)
        item, items = pairs.indices, pairs.shape[1]
        trend = np.array([np.bincount(item, decayed(pair_age, one), items) for one in TREND])
        recent, ever = trend[TREND.index(4)], trend[-1]
        head = np.sort(np.argsort(-recent, kind="stable")[:HEAD_ITEMS]).astype(np.int32)
        ease = _ease(pairs[:, head].astype(np.float32))
        trails = Trails(pairs, pair_age)
        walk = trails.neighbours(np.ones(len(item)), _ANY_GAP)
        follow = trails.neighbours(decayed(pair_age, 4), _SMALL_GAP)
        del trails
        profiles = np.empty((len(item), len(PROFILES)), np.float32)
        for column, half_life in enumerate(PROFILES):
            profiles[:, column] = decayed(pair_age, half_life)
        return cls(
            allows_repeats=past.allows_repeats,
            pairs=pairs,
            profiles=profiles,
            repeats=repeats,
            trend=trend,
            ages=ages,
            shares=np.array([(one + 5) / one.sum() for one in (ever, recent)], np.float32),
            head=head,
            ease=ease,
            walk=walk,
            follow=follow,
            categories=csr_array((items, 1)) if categories is None else categories,
        )


def _collapsed(
    past: Past, is_timeless: bool
) -> tuple[csr_array, np.ndarray, np.ndarray, np.ndarray]:
    """The pairs and the age of each one's last row, and then a snapshot's `repeats` and `ages`.

    Each column goes straight to float32, since a long log's would take gigabytes together.
    """
    users, items = int(past.user[-1]) + 1, int(past.item.max()) + 1
    age = np.zeros(len(past.user)) if is_timeless else past.age
    first = np.flatnonzero(np.diff(past.user, prepend=-1) | np.diff(past.item, prepend=-1))
    pairs = from_sorted(past.user[first], past.item[first], (users, items))
    pair_age = age[np.append(first[1:], len(age)) - 1]
    repeats = np.empty((len(first), len(REPEATS) + 2), np.float32)
    for column, half_life in enumerate(REPEATS):
        repeats[:, column] = np.add.reduceat(decayed(age, half_life), first)
    repeats[:, -2], repeats[:, -1] = pair_age, age[first]
    ages = np.array([np.zeros(items), np.full(items, np.inf)])
    np.maximum.at(ages[0], pairs.indices, age[first])
    np.minimum.at(ages[1], pairs.indices, pair_age)
    return pairs, pair_age, repeats, ages


def _ease(pairs: csr_array) -> np.ndarray:
    return regression(gram(pairs, pairs), REGULARIZATION).astype(np.float32)
