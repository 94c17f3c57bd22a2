"""What the rows of all users together say: each item's popularity, age and audience.

A fit computes it once at each cut-off. While the model serves, `take_in` keeps it up to date at a
cost that does not depend on the number of users.
"""

from collections.abc import Callable

import numpy as np

from driftcal.compute.arrays import extended
from driftcal.models.blend.audiences import Audiences, fit_item_embeddings
from driftcal.models.blend.formulas import (
    AGE_OFFSET,
    COUNT_OFFSET,
    EVER,
    FOUR_PERIODS,
    LEAST_WEIGHT,
    decay,
    shrunk_deviations,
)
from driftcal.models.blend.pairs import Pairs
from driftcal.models.blend.scope import Scope
from driftcal.protocols.tasks.caching import Caching
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.request import NewRows

#: Popularity is kept at these half-lives.
HALF_LIVES: tuple[float, ...] = (1 / 64, 1 / 16, 1 / 4, 1, FOUR_PERIODS, EVER)
#: For lists that are refreshed it is also kept at these, which are in intervals of refreshing.
HALF_LIVES_IN_INTERVALS = (1 / 4, 1)
#: The rows of each kind of event are counted at these.
EVENT_HALF_LIVES = (1 / 4, 1, FOUR_PERIODS, EVER)
#: It is added before the logarithm, since the item of the very last row has a last age of zero.
_LAST_AGE_OFFSET = 0.02
#: Many items have no row of a rare kind, and one such row should not count for too much.
_EVENT_COUNT_OFFSET = 1.0
#: For up to so many items, a logarithm is taken directly. For more, those of all items are cached.
_FEW_ITEMS = 2000
_EARLIEST, _LATEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


class Population(Caching):
    """A method that takes `items` returns a value for each of them, in the same shape."""

    def __init__(
        self, past: Past, pairs: Pairs, scope: Scope, item_embeddings: np.ndarray | None = None
    ) -> None:
        """A saved model passes the `item_embeddings` of its `audiences`, if it has any."""
        super().__init__()
        self.scope = scope
        self.period_microseconds = past.period_microseconds
        self._half_lives = HALF_LIVES
        if scope.interval:
            self._half_lives += tuple(
                scope.interval * multiple for multiple in HALF_LIVES_IN_INTERVALS
            )
        #: The time of the last row, from which all ages are counted.
        self.now = int(pairs.last_time.max())
        self.item_count = int(pairs.item.max()) + 1

        self._first_time = np.full(self.item_count, _LATEST)
        self._last_time = np.full(self.item_count, _EARLIEST)
        np.minimum.at(self._first_time, pairs.item, pairs.first_time)
        np.maximum.at(self._last_time, pairs.item, pairs.last_time)
        age = self.age(pairs.last_time)
        #: Half-lives by items.
        self._popularity = np.array(
            [np.bincount(pairs.item, decay(age, half_life)) for half_life in self._half_lives]
        )
        #: The scope's events by `EVENT_HALF_LIVES` by items.
        self._event_counts = np.zeros((len(scope.events), len(EVENT_HALF_LIVES), self.item_count))
        self._count_events(past.event, past.item, past.time)

        #: Only lists that are refreshed need them.
        self.audiences: Audiences | None = None
        if scope.interval:
            matrix = pairs.matrix(self.item_count)
            if item_embeddings is None:
                item_embeddings = fit_item_embeddings(matrix)
            self.audiences = Audiences(matrix, item_embeddings)

        # These two stay as they are until the next fit.
        user_sizes = np.bincount(pairs.user)
        self._mean_log_size = np.log(user_sizes)[pairs.user].mean()
        activity = self.activity(user_sizes)[pairs.user]
        #: How much more active than usual each item's users are.
        self.audience_activity = shrunk_deviations(pairs.item, activity, activity.mean())

    def take_in(self, rows: NewRows) -> None:
        """Move the present to the newest row, and count the rows, which may be on new items.

        A user whom the fit did not have is -1.
        """
        self._cached.clear()
        self.item_count = max(self.item_count, int(rows.item.max()) + 1)
        self._first_time = extended(self._first_time, self.item_count, _LATEST)
        self._last_time = extended(self._last_time, self.item_count, _EARLIEST)
        self._popularity = extended(self._popularity, self.item_count, 0)
        self._event_counts = extended(self._event_counts, self.item_count, 0)
        self.audience_activity = extended(self.audience_activity, self.item_count, 0)
        if self.audiences:
            self.audiences.take_in(rows, self.item_count)
        np.minimum.at(self._first_time, rows.item, rows.time)
        np.maximum.at(self._last_time, rows.item, rows.time)

        if rows.time.max() > self.now:
            earlier, self.now = self.now, int(rows.time.max())
            self._popularity *= self._weights(np.array([earlier]), self._half_lives)
            self._event_counts *= self._weights(np.array([earlier]), EVENT_HALF_LIVES)
        self._count_events(rows.event, rows.item, rows.time)
        # A pair counts once, at its last row. So a repeat adds only what that pair has gained.
        previous = np.where(
            rows.is_new_pair, 0, self._weights(rows.previous_time, self._half_lives)
        )
        gains = (self._weights(rows.time, self._half_lives) - previous).clip(min=0)
        np.add.at(self._popularity.T, rows.item, gains.T)
        # As in a fit, no pair decays to nothing. After years without a row, this orders the items.
        least = LEAST_WEIGHT * self.popularity(EVER)
        np.maximum(self.popularity(FOUR_PERIODS), least, out=self.popularity(FOUR_PERIODS))

    def _count_events(self, event: np.ndarray | None, item: np.ndarray, time: np.ndarray) -> None:
        for counts, kind in zip(self._event_counts, self.scope.events, strict=True):
            is_kind = event == kind
            np.add.at(counts.T, item[is_kind], self._weights(time[is_kind], EVENT_HALF_LIVES).T)

    def _weights(self, times: np.ndarray, half_lives: tuple[float, ...]) -> np.ndarray:
        """Return half-lives by times. They have no lower bound, so that updates add up alike."""
        return np.exp2(-self.age(times) / np.array(half_lives)[:, None])

    def age(self, times: np.ndarray) -> np.ndarray:
        """Return the ages of these times, in periods."""
        return (self.now - times) / self.period_microseconds

    def activity(self, user_sizes: np.ndarray) -> np.ndarray:
        """Return the log of each user's number of items, less its mean over all pairs."""
        return (np.log(user_sizes) - self._mean_log_size).astype(np.float32)

    def popularity(self, half_life: float) -> np.ndarray:
        """Return every item's decayed count of users, at one of the half-lives that are kept."""
        return self._popularity[self._half_lives.index(half_life)]

    def first_age(self, items: np.ndarray) -> np.ndarray:
        return self.age(self._first_time.take(items))

    def log_popularity(self, half_life: float, items: np.ndarray) -> np.ndarray:
        popularity = self.popularity(half_life)
        return self._log(f"popularity {half_life}", popularity.take, COUNT_OFFSET, items)

    def log_event_count(self, event: int, half_life: float, items: np.ndarray) -> np.ndarray:
        """Return the log of the items' decayed numbers of rows of one kind of event."""
        counts = self._event_counts[
            self.scope.events.index(event), EVENT_HALF_LIVES.index(half_life)
        ]
        return self._log(f"event {event} {half_life}", counts.take, _EVENT_COUNT_OFFSET, items)

    def log_first_age(self, items: np.ndarray) -> np.ndarray:
        return self._log("first age", self.first_age, AGE_OFFSET, items)

    def log_last_age(self, items: np.ndarray) -> np.ndarray:
        return self._log("last age", self.last_age, _LAST_AGE_OFFSET, items)

    def last_age(self, items: np.ndarray) -> np.ndarray:
        return self.age(self._last_time.take(items))

    def _log(
        self, name: str, value: Callable[[np.ndarray], np.ndarray], offset: float, items: np.ndarray
    ) -> np.ndarray:
        """Return log(offset + value) for each item. `name` is the value's key in the cache."""

        def log_of(some_items: np.ndarray) -> np.ndarray:
            return np.log(offset + value(some_items)).astype(np.float32)

        if items.size <= _FEW_ITEMS:
            return log_of(items)
        return self.cached(name, lambda: log_of(np.arange(self.item_count))).take(items)
