"""All that the signals need at one cut-off, from the rows before it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.products import gram
from driftcal.compute.sparse import from_sorted
from driftcal.models.blend.neighbours import Trails
from driftcal.models.ease import regression
from driftcal.tasks.past import Past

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
        users, items = int(past.user[-1]) + 1, int(past.item.max()) + 1
        age = np.zeros(len(past.user)) if is_timeless else past.age
        key = past.user.astype(np.int64) * items + past.item
        first = np.flatnonzero(np.diff(key, prepend=-1))
        last = np.append(first[1:], len(key)) - 1
        user, item, pair_age = past.user[last], past.item[last], age[last]
        pairs = from_sorted(user, item, (users, items))
        counts = [np.add.reduceat(decayed(age, half_life), first) for half_life in REPEATS]
        trend = np.array([np.bincount(item, decayed(pair_age, one), items) for one in TREND])
        ages = np.array([np.zeros(items), np.full(items, np.inf)])
        np.maximum.at(ages[0], item, age[first])
        np.minimum.at(ages[1], item, pair_age)
        recent, ever = trend[TREND.index(4)], trend[-1]
        head = np.sort(np.argsort(-recent, kind="stable")[:HEAD_ITEMS]).astype(np.int32)
        top = pairs[:, head].astype(np.float32)
        trails = Trails(pairs, pair_age)
        return cls(
            allows_repeats=past.allows_repeats,
            pairs=pairs,
            profiles=np.array([decayed(pair_age, one) for one in PROFILES], np.float32).T.copy(),
            repeats=np.array([*counts, pair_age, age[first]], np.float32).T.copy(),
            trend=trend,
            ages=ages,
            shares=np.array([(one + 5) / one.sum() for one in (ever, recent)], np.float32),
            head=head,
            ease=regression(gram(top, top), REGULARIZATION).astype(np.float32),
            walk=trails.neighbours(np.ones(len(item)), _ANY_GAP),
            follow=trails.neighbours(decayed(pair_age, 4), _SMALL_GAP),
            categories=csr_array((items, 1)) if categories is None else categories,
        )
