"""Examples for lists that are refreshed: one for each user and interval of an earlier period.

They are made as a saved recommender would make its lists. The signals learn from the rows before
the period. At each refresh, the population and the users' own rows are brought up to date.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np

from driftcal.compute.subsets import evenly_spaced
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.cutoff import Cutoff
from driftcal.models.blend.features import FeatureBuilder
from driftcal.models.blend.labels import Consumed, Labelled, chosen_examples, labelled
from driftcal.models.blend.population import Population
from driftcal.protocols.samples.rows import is_first_of_pair
from driftcal.protocols.samples.sample import places
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.request import NewRows

#: Examples are taken from at most so many of a period's intervals, since each has a fixed cost.
_MOST_SAMPLED_INTERVALS = 120
#: In place of an interval's number, for a row before the period.
_BEFORE = -1


class IntervalExamples:
    """Makes the examples of the last period of `past`. `cutoff` is at that period's start."""

    def __init__(self, cutoff: Cutoff, past: Past) -> None:
        assert past.refresh_microseconds is not None
        self.cutoff = cutoff
        in_period = np.flatnonzero(past.window <= past.horizon)
        #: The places of the period's rows, in the order of time.
        self.period_rows = in_period[np.argsort(past.time[in_period], kind="stable")]
        times = past.time[self.period_rows]
        #: The number of each row's interval. They are counted from the period's first row.
        self.interval = np.full(len(past.user), _BEFORE)
        self.interval[self.period_rows] = (times - times[:1]) // past.refresh_microseconds

        # As in serving, the cut-off's items keep their numbers, and a new one gets the next.
        by_arrival = np.append(cutoff.items, past.item[self.period_rows])
        _, first_places = np.unique(by_arrival, return_index=True)
        items = by_arrival[np.sort(first_places)]
        self.categories = None if cutoff.categories is None else cutoff.categories[items]
        #: A pair's rows are still together, but a user's pairs are no longer sorted by item.
        self.past = replace(past, item=places(items, items.max() + 1)[past.item])
        self._user_starts = np.searchsorted(past.user, np.arange(past.user[-1] + 2))
        self._is_label = self._labelling_rows()

    def examples(self, signal_names: frozenset[str], weight: float) -> Iterator[Labelled]:
        """Yield the examples of each interval that has any."""
        population = deepcopy(self.cutoff.feature_builder.population)  # Updates change it.
        new_rows, taken_in = self._new_rows(), 0
        new_row_intervals = self.interval[self.period_rows]
        intervals, users = self._chosen_examples()
        for interval in np.unique(intervals):
            known = int(np.searchsorted(new_row_intervals, interval))
            if known > taken_in:
                population.take_in(new_rows.part(taken_in, known))
                taken_in = known
            of_interval = users[intervals == interval]
            earlier, later = self._rows_around(interval, of_interval)
            builder = self._builder(earlier, population, of_interval)
            consumed = Consumed.of(later.user, later.item, later.is_target, builder.masked)
            all_users = np.arange(len(of_interval))
            if part := labelled(builder, all_users, weight, consumed, signal_names):
                yield part

    def _labelling_rows(self) -> np.ndarray:
        """Return whether each row is one that the list of its interval could have predicted."""
        past, interval = self.past, self.interval
        is_label = interval > _BEFORE
        for numbers in (past.user, past.item):
            first_interval = np.full(numbers.max() + 1, interval.max())
            np.minimum.at(first_interval, numbers, interval)
            is_label &= interval > first_interval[numbers]
        # A pair is judged only at its first target row. Under mask, the rows before the period
        # count as well, so a hidden pair has had its first.
        is_counted = past.is_target
        if past.allows_repeats:
            is_counted &= interval > _BEFORE
        counted = np.flatnonzero(is_counted)
        is_first = is_first_of_pair(past.user[counted], past.item[counted])
        is_label[counted[~is_first]] = False
        return is_label

    def _chosen_examples(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the interval and the user of each example, sorted by those two."""
        intervals = evenly_spaced(np.unique(self.interval[self._is_label]), _MOST_SAMPLED_INTERVALS)
        is_label = self._is_label & np.isin(self.interval, intervals)
        is_target, user_count = self.past.is_target, len(self._user_starts) - 1
        example = self.interval * user_count + self.past.user
        chosen = chosen_examples(
            np.unique(example[is_label & is_target]), np.unique(example[is_label & ~is_target])
        )
        return np.divmod(chosen, user_count)

    def _new_rows(self) -> NewRows:
        """Return the period's rows as an update would have them, in the order of time."""
        past, rows = self.past, self.period_rows
        is_new_pair = is_first_of_pair(past.user, past.item)[rows]
        return NewRows(
            user=self.cutoff.user_places(past.user[rows]),
            item=past.item[rows],
            time=past.time[rows],
            is_new_pair=is_new_pair,
            previous_time=np.where(is_new_pair, past.time[rows], past.time[rows - 1]),
            event=None if past.event is None else past.event[rows],
        )

    def _rows_around(self, interval: int, users: np.ndarray) -> tuple[Past, Past]:
        """Return the users' rows before the interval, and their labelling rows in it.

        Users are numbered by their places in `users`.
        """
        starts, ends = self._user_starts[users], self._user_starts[users + 1]
        rows = np.concatenate(list(map(np.arange, starts, ends)))
        place = np.repeat(np.arange(len(users), dtype=np.int32), ends - starts)
        of_users = replace(self.past.rows(rows), user=place)
        earlier = of_users.rows(self.interval[rows] < interval)
        labelling = of_users.rows(self._is_label[rows] & (self.interval[rows] == interval))
        return earlier.sorted(), labelling

    def _builder(self, past: Past, population: Population, users: np.ndarray) -> FeatureBuilder:
        """Return the signals of some users, with what was learned before the period."""
        categories = None if self.categories is None else self.categories[: population.item_count]
        aggregates = Aggregates(past, categories, self.cutoff.scope, population)
        at_cutoff, user_places = self.cutoff.feature_builder, self.cutoff.user_places(users)
        other_models = [model.of_users(user_places) for model in at_cutoff.other_models]
        return FeatureBuilder(aggregates, at_cutoff.learned, other_models)
