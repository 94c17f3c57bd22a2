"""The features of each candidate. docs/methods.md lists them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.models.blend.aggregates import Snapshot
from driftcal.models.blend.candidates import Evidence

KINDS = frozenset({"trend", "taste", "repeats"})


@dataclass
class Features:
    """Its tables are by item or by user. Those of few rows are pulled toward everyone's mean."""

    snapshot: Snapshot

    @cached_property
    def trend(self) -> np.ndarray:
        first, last = self.snapshot.ages
        return np.log([*(0.1 + self.snapshot.trend), 0.05 + first, 0.02 + last]).astype(np.float32)

    def _mean_by(self, owner: np.ndarray, values: np.ndarray, prior: float) -> np.ndarray:
        deviations = np.bincount(owner, values - values.mean())
        return (deviations / (np.bincount(owner) + prior)).astype(np.float32)

    @cached_property
    def activity(self) -> np.ndarray:
        logs = np.log(row_sizes(self.snapshot.pairs))
        return (logs - logs[entry_rows(self.snapshot.pairs)].mean()).astype(np.float32)

    @cached_property
    def habits(self) -> np.ndarray:
        """By user: how popular and how old their items were, and how active they are now."""
        snapshot = self.snapshot
        user, item = entry_rows(snapshot.pairs), snapshot.pairs.indices
        age_when_taken = (snapshot.ages[0][item] - snapshot.repeats[:, 4]).clip(0)
        return np.array(
            [
                self._mean_by(user, self.trend[5][item], 3),
                self._mean_by(user, np.log(0.05 + age_when_taken), 3),
                np.log(0.1 + np.bincount(user, snapshot.profiles[:, 0])),
            ],
            np.float32,
        )

    @cached_property
    def audience(self) -> np.ndarray:
        """By item: how active its users are."""
        pairs = self.snapshot.pairs
        return self._mean_by(pairs.indices, self.activity[entry_rows(pairs)], 3)

    @cached_property
    def loyalty(self) -> tuple[np.ndarray, np.ndarray]:
        """By user and by item: the log of the share of pairs that repeat, over everyone's."""
        pairs, again = self.snapshot.pairs, (self.snapshot.repeats[:, 2] > 1).astype(float)
        user, item = (
            np.log1p(self._mean_by(owner, again, 5) / np.float32(again.mean() + 1e-3))
            for owner in (entry_rows(pairs), pairs.indices)
        )
        return user, item

    def _repeats(self, users: np.ndarray, found: Evidence) -> np.ndarray:
        """Features by users by candidates, which are zero for an item that the user has not had."""
        (row, place), (user_loyalty, item_loyalty) = np.nonzero(found.pair >= 0), self.loyalty
        user, item = users[row], found.items[row, place]
        *counts, last, first = self.snapshot.repeats[found.pair[row, place]].T
        columns = np.zeros((10, *found.pair.shape), np.float32)
        columns[:, row, place] = [
            *(np.ones(len(item)), *np.log1p(counts), np.log(0.05 + last), np.log1p(first - last)),
            *(item_loyalty[item], user_loyalty[user], self.activity[user], self.popularity[item]),
        ]
        return columns

    @cached_property
    def popularity(self) -> np.ndarray:
        """By item: its log count at a half-life of 4, less that of the average pair's item."""
        return self.trend[4] - self.trend[4][self.snapshot.pairs.indices].mean()

    def of_candidates(
        self, users: np.ndarray, found: Evidence, kinds: frozenset[str]
    ) -> np.ndarray:
        """Users by features by candidates, each less its mean over the user's candidates."""
        is_real = (found.items >= 0).astype(np.float32)
        columns = np.stack(list(self._columns(users, found, kinds)), axis=1)
        means = np.einsum("ufc,uc->uf", columns, is_real) / is_real.sum(axis=1).clip(1)[:, None]
        columns -= means[:, :, None]
        return columns

    def of_users(self, users: np.ndarray) -> np.ndarray:
        """Users by features that only the network can use, since they favour no candidate."""
        loyalty = self.loyalty[:1] if self.snapshot.allows_repeats else ()
        return np.stack([one[users] for one in (self.activity, *self.habits, *loyalty)], axis=1)

    def _columns(
        self, users: np.ndarray, found: Evidence, kinds: frozenset[str]
    ) -> Iterator[np.ndarray]:
        items, activity = found.items.astype(np.intp), self.activity[users, None]
        yield (audience := self.audience[items])
        if "trend" in kinds:
            yield from (trend := np.take(self.trend, items, axis=1))
        if "taste" in kinds:
            yield from (ease := np.arcsinh(50 * found.ease))
            yield from (walk := np.log1p(found.walk))
            yield from np.log1p(found.follow)
            if self.snapshot.categories.nnz:
                yield from np.log(found.category.clip(1e-3))
            yield self.snapshot.is_head[items]
            yield from (audience * activity, ease[2] * activity, walk[2] * activity)
        if {"trend", "taste"} <= kinds:
            popular, old, active = self.habits[:, users, None]
            yield from (trend[5] * popular, trend[6] * old, trend[3] * activity, trend[1] * active)
        if "repeats" in kinds and self.snapshot.allows_repeats:
            yield from self._repeats(users, found)
            yield self.loyalty[1][items]
