"""The rows that a recommender knows, kept so that a few are quick to add or read in any log.

Users and items are numbers, and times are microseconds. A pair is a user and an item that they have
had. The rows and pairs of the fit are sorted by user, item and time. Later ones are appended, and
are found through dictionaries.
"""

from bisect import bisect_left
from collections import defaultdict

import numpy as np

from driftcal.protocols.samples.rows import SortedRows, is_last_of_pair
from driftcal.protocols.tasks.request import NewRows

_NO_PAIR = -1


class _Growing:
    """An array with spare room at its end, so that appending seldom copies it."""

    def __init__(self, values: np.ndarray) -> None:
        self._room = self.values = np.empty(0, values.dtype)
        self.extend(values)

    def extend(self, values: np.ndarray | list[int]) -> None:
        start, end = len(self.values), len(self.values) + len(values)
        if end > len(self._room):
            self._room = np.empty(end + end // 4, self.values.dtype)
            self._room[:start] = self.values
        self._room[start:end] = values
        self.values = self._room[:end]


class Rows:
    def __init__(self, fitted: SortedRows, fitted_user_count: int) -> None:
        user, item, time, event = fitted
        self.fitted_user_count = fitted_user_count
        #: The time of the first row of the fit, and of the last row of all.
        self.first_time, self.last_time = int(time.min()), int(time.max())

        is_last = is_last_of_pair(user, item)
        self._row_pair = _Growing((np.cumsum(is_last) - is_last).astype(np.int32))
        self._row_time = _Growing(time)
        self._row_event = None if event is None else _Growing(event)
        self._pair_item, self._pair_time = _Growing(item[is_last]), _Growing(time[is_last])
        #: Where each fitted user's rows and pairs start. After the last user comes one more,
        #: with none, who stands for every later user.
        self._row_starts = np.searchsorted(user, np.arange(self.fitted_user_count + 2))
        self._pair_starts = np.searchsorted(user[is_last], np.arange(self.fitted_user_count + 2))
        #: The numbers of the later rows by their user, and of the later pairs by user and item.
        self._later_rows: dict[int, list[int]] = defaultdict(list)
        self._later_pairs: dict[tuple[int, int], int] = {}

    @property
    def row_pair(self) -> np.ndarray:
        return self._row_pair.values

    @property
    def row_time(self) -> np.ndarray:
        return self._row_time.values

    @property
    def pair_item(self) -> np.ndarray:
        return self._pair_item.values

    @property
    def pair_time(self) -> np.ndarray:
        """The time of each pair's last row."""
        return self._pair_time.values

    @property
    def fitted_pairs_by_user(self) -> np.ndarray:
        return np.diff(self._pair_starts[:-1])

    def add(
        self, users: list[int], items: list[int], times: np.ndarray, events: np.ndarray | None
    ) -> NewRows:
        """Append rows, which may be in any order of time. Return what each meant for its pair."""
        fitted_pair_count = self._pair_starts[-1]
        pairs, is_new_pair = [], []
        for row, (user, item) in enumerate(zip(users, items, strict=True), len(self.row_pair)):
            pair = self._pair_of(user, item)
            is_new_pair.append(pair == _NO_PAIR)
            if pair == _NO_PAIR:
                pair = fitted_pair_count + len(self._later_pairs)
                self._later_pairs[user, item] = pair
            pairs.append(pair)
            self._later_rows[user].append(row)
        item_array, is_new = np.array(items, int), np.array(is_new_pair, bool)
        self._row_pair.extend(pairs)
        self._row_time.extend(times)
        if self._row_event is not None and events is not None:
            self._row_event.extend(events)
        self._pair_item.extend(item_array[is_new])
        self._pair_time.extend(times[is_new])

        previous_times = np.empty_like(times)
        for row, pair in enumerate(pairs):
            previous_times[row] = self.pair_time[pair]
            self.pair_time[pair] = max(previous_times[row], times[row])
        self.last_time = int(times.max(initial=self.last_time))
        return NewRows(np.array(users, int), item_array, times, is_new, previous_times, events)

    def _pair_of(self, user: int, item: int) -> int:
        if user < self.fitted_user_count:
            start, end = self._pair_starts[user : user + 2].tolist()
            pair = bisect_left(self.pair_item, item, start, end)
            if pair < end and self.pair_item[pair] == item:
                return pair
        return self._later_pairs.get((user, item), _NO_PAIR)

    def has_later_rows(self, users: np.ndarray) -> np.ndarray:
        return np.array([user in self._later_rows for user in users.tolist()])

    def of_users(self, users: np.ndarray) -> SortedRows:
        """Return all rows of these users, who are numbered by their places in `users`."""
        places, rows = self._fitted_rows_of(users)
        later_places, later_rows = [], []
        for place, user in enumerate(users.tolist() if self._later_rows else []):
            of_user = self._later_rows.get(user, [])
            later_places += [place] * len(of_user)
            later_rows += of_user
        if not later_rows:
            return self._rows_at(rows, places)
        places = np.append(places, np.array(later_places, np.int32))
        unsorted = self._rows_at(np.append(rows, later_rows), places)
        return unsorted.take(np.lexsort((unsorted.time, unsorted.item, unsorted.user)))

    def _fitted_rows_of(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return for each of their rows in the fit its user's place in `users`, and its number."""
        fitted = np.minimum(users, self.fitted_user_count)
        starts = self._row_starts[fitted]
        sizes = self._row_starts[fitted + 1] - starts
        places = np.repeat(np.arange(len(users), dtype=np.int32), sizes)
        starts_in_result = np.cumsum(sizes) - sizes
        return places, np.arange(len(places)) + (starts - starts_in_result)[places]

    def fitted(self) -> SortedRows:
        """Return the rows of the fit."""
        sizes = np.diff(self._row_starts)
        users = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return self._rows_at(np.arange(len(users)), users)

    def _rows_at(self, rows: np.ndarray, users: np.ndarray) -> SortedRows:
        """Return the rows with these numbers, under these numbers for their users."""
        events = None if self._row_event is None else self._row_event.values[rows]
        return SortedRows(users, self.pair_item[self.row_pair[rows]], self.row_time[rows], events)
