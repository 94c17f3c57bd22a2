"""The signals at a cut-off, and the lesson that the period after it taught."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.models.blend.aggregates import Snapshot
from driftcal.models.blend.candidates import Gatherer
from driftcal.models.blend.features import Features
from driftcal.models.blend.ranker import Cases
from driftcal.protocols.samples.sample import places
from driftcal.protocols.tasks.caching import Caching
from driftcal.protocols.tasks.past import Past

LESSON_USERS = 1500
# The next fold needs most of these again. Those of a long log would take too much memory.
_KEPT_CUTOFFS, _KEPT_ROWS = 7, 30_000_000


def kept_cutoffs(rows: int) -> int:
    return max(1, min(_KEPT_ROWS // max(rows, 1), _KEPT_CUTOFFS))


class Lesson(NamedTuple):
    cases: Cases
    #: Users by candidates: each user's one vote, split among what they consumed.
    taken: np.ndarray


@dataclass
class Cutoff(Caching):
    """Within it, users and items are numbered anew, so that later rows cannot change it."""

    past: Past
    categories: csr_array | None
    is_timeless: bool
    #: By the contents of its rows, the features of the last few cut-offs.
    memory: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict)

    @cached_property
    def users(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.past.user))

    @cached_property
    def items(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.past.item))

    def numbered(self, values: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Each user's or item's place in `users` or `items`, or -1."""
        return places(known, max(known[-1], values.max(initial=0)) + 1)[values]

    @cached_property
    def features(self) -> Features:
        past = self.past
        own = replace(
            past,
            user=self.numbered(past.user, self.users),
            item=self.numbered(past.item, self.items),
        )
        categories = None if self.categories is None else self.categories[self.items]
        key = own.fingerprint(categories), self.is_timeless
        return self._remembered(
            key, lambda: Features(Snapshot.of(own, categories, self.is_timeless))
        )

    def _remembered(self, key: Hashable, make: Callable[[], Features]) -> Features:
        found = self.memory.pop(key, None)
        while len(self.memory) >= kept_cutoffs(len(self.past.user)):
            self.memory.popitem(last=False)
        self.memory[key] = found or make()
        return self.memory[key]

    def cases(
        self, users: np.ndarray, kinds: frozenset[str], barred: np.ndarray | None = None
    ) -> tuple[np.ndarray, Cases]:
        """For users by their places here, their candidates' places here and the features."""
        found = self.cached(kinds, lambda: Gatherer(self.features.snapshot, kinds))(users, barred)
        columns = self.features.of_candidates(users, found, kinds)
        return found.items, Cases(columns, self.features.of_users(users), found.items >= 0)

    def lesson(self, following: Past, kinds: frozenset[str]) -> Lesson | None:
        """From the rows of the next period. None if no user took any of their candidates."""
        user, item = (
            self.numbered(following.user, self.users),
            self.numbered(following.item, self.items),
        )
        known = (user >= 0) & (item >= 0)
        pairs = self.features.snapshot.pairs
        consumed = csr_array((np.ones(known.sum(), bool), (user[known], item[known])), pairs.shape)
        if not self.past.allows_repeats:
            consumed = consumed > pairs.astype(bool)
        users = np.flatnonzero(np.diff(consumed.indptr))
        if len(users) == 0:
            return None
        users = users[np.linspace(0, len(users) - 1, min(len(users), LESSON_USERS)).astype(int)]
        items, cases = self.cases(users, kinds)
        rows = np.repeat(users, items.shape[1])
        taken = consumed[rows, items.clip(0).ravel()].reshape(items.shape) & cases.is_real
        useful = taken.any(axis=1)
        if not useful.any():
            return None
        votes = (taken / taken.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)
        return Lesson(Cases(*(part[useful] for part in cases)), votes[useful])
