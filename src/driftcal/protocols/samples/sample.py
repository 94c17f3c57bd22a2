"""A sample: one slice of the log, as plain arrays that load without polars.

It holds both the rows to train on and those to find, so no model or re-ranker ever gets it.

Users and items are numbered twice. A code is a position among all of the dataset's IDs. A sample
numbers its own users and items again from 0, and those positions are the rows and columns of the
matrices that models get.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.array_cache import fingerprint
from driftcal.compute.sparse import from_sorted
from driftcal.files import write_arrays
from driftcal.limits import MEGABYTE
from driftcal.protocols.samples.rows import SortedRows, is_last_of_pair

#: The jobs of a batch share samples of up to this size, so the four that are kept take little room.
_MOST_BYTES_SHARED = 20 * MEGABYTE


class Shape(NamedTuple):
    """The sizes of a sample on which the cost of a fit depends."""

    users: int = 0
    items: int = 0
    rows: int = 0
    #: The ways from an item through a user to an item: the sum of the users' squared rows.
    paths: int = 0
    #: The kinds of event, if the log has an event column.
    events: int = 0

    @classmethod
    def of(cls, user_sizes: np.ndarray, items: int, events: int) -> "Shape":
        """Return the shape of a sample in which each user has so many distinct items."""
        rows, paths = int(user_sizes.sum()), int(np.square(user_sizes).sum())
        return cls(len(user_sizes), items, rows, paths, events)

    @classmethod
    def read(cls, path: Path | str) -> "Shape":
        """Return the shape of a saved sample, or zeros while the sample is still to be made."""
        with suppress(OSError, KeyError, ValueError, EOFError, BadZipFile), np.load(path) as arrays:
            return cls(*arrays["shape"].tolist())
        return cls()


@dataclass
class Sample:
    """Distinct (user, item) pairs, sorted, and numbered within the sample.

    Numbering within the sample keeps every result independent of rows outside it.
    """

    #: The dataset's position of each of the sample's users and items.
    user_codes: np.ndarray
    item_codes: np.ndarray
    #: Each pair's user and item, as positions in `user_codes` and `item_codes`.
    user: np.ndarray
    item: np.ndarray
    #: The number of the dataset's items, in the sample or not.
    dataset_items: int = 0
    #: The time in microseconds and the window of each pair's latest row.
    time: np.ndarray | None = None
    window: np.ndarray | None = None
    #: Under `forward`, the rows of a pair before its latest: the pair's place, time and window.
    repeat_pair: np.ndarray | None = None
    repeat_time: np.ndarray | None = None
    repeat_window: np.ndarray | None = None
    #: Under `forward`, the log's kinds of event, and which one each latest and earlier row is.
    event_names: list[str] = field(default_factory=list)
    event: np.ndarray | None = None
    repeat_event: np.ndarray | None = None
    #: Under `forward`, the predicted period's pairs: the sample's users and the dataset's items.
    future_user: np.ndarray | None = None
    future_item: np.ndarray | None = None
    #: The number of that period's other pairs, whose users are not in the sample.
    new_user_pairs: int = 0
    #: Under `forward`, the dataset's users and items whose first row comes after the cut-off.
    later_users: np.ndarray | None = None
    later_items: np.ndarray | None = None
    #: Under `forward`, that period's dates and counts of rows and users.
    period_summary: dict[str, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.user_codes), len(self.item_codes)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the rows before the cut-off."""
        latest = self.user, self.item, self.time, self.window, self.event
        earlier = self.repeat_pair, self.repeat_time, self.repeat_window, self.repeat_event
        return fingerprint(*latest, *earlier)

    def without_future(self) -> "Sample":
        """Return the sample as it was known at the cut-off."""
        return replace(
            self,
            future_user=None,
            future_item=None,
            new_user_pairs=0,
            later_users=None,
            later_items=None,
            period_summary={},
        )

    def user_items(self) -> csr_array:
        """Return the pairs as a matrix of the sample's users by the dataset's items."""
        shape = self.shape[0], self.dataset_items
        return from_sorted(self.user, self.item_codes[self.item], shape)

    def all_rows(self) -> tuple[SortedRows, np.ndarray]:
        """Return every row, repeats included, and the window of each."""
        assert self.time is not None and self.window is not None and self.repeat_pair is not None
        assert self.repeat_time is not None and self.repeat_window is not None
        # Each earlier row goes in before the latest row of its pair.
        pair = np.insert(np.arange(len(self.user)), self.repeat_pair, self.repeat_pair)
        time = np.insert(self.time, self.repeat_pair, self.repeat_time)
        window = np.insert(self.window, self.repeat_pair, self.repeat_window)
        event = None
        if self.event is not None and self.repeat_event is not None:
            event = np.insert(self.event, self.repeat_pair, self.repeat_event)
        return SortedRows(self.user[pair], self.item[pair], time, event), window

    def with_rows(self, rows: SortedRows, window: np.ndarray) -> "Sample":
        """Return the sample with these rows in place of its own. It undoes `all_rows`."""
        is_last = is_last_of_pair(rows.user, rows.item)
        last_places, earlier_places = np.flatnonzero(is_last), np.flatnonzero(~is_last)
        last, earlier = rows.take(last_places), rows.take(earlier_places)
        return replace(
            self,
            user=last.user,
            item=last.item,
            time=last.time,
            window=window[last_places],
            event=last.event,
            repeat_pair=np.searchsorted(last_places, earlier_places),
            repeat_time=earlier.time,
            repeat_window=window[earlier_places],
            repeat_event=earlier.event,
        )

    def of_events(self, codes: list[int] | None) -> "Sample":
        """Return only the rows of these events, or all for None. Everyone keeps their number."""
        if codes is None:
            return self
        rows, window = self.all_rows()
        is_kept = rows.has_event(codes)
        return self.with_rows(rows.take(is_kept), window[is_kept])

    def pairs(self) -> csr_array:
        """Return the pairs as a matrix of the sample's users by its items."""
        return from_sorted(self.user, self.item, self.shape)

    def save(self, path: Path) -> None:
        # The shape is saved as well, so that planning can read it without the rows.
        users, items = self.shape
        user_sizes = np.bincount(self.user, minlength=users)
        shape = np.array(Shape.of(user_sizes, items, len(self.event_names)))
        write_arrays(
            path, vars(self) | {"period_summary": json.dumps(self.period_summary), "shape": shape}
        )

    @classmethod
    def load(cls, path: Path) -> "Sample":
        with np.load(path) as saved:
            fields = {name: saved[name] for name in saved if name != "shape"}
        for name in ("dataset_items", "new_user_pairs", "event_names"):
            fields[name] = fields[name].tolist()
        fields["period_summary"] = json.loads(fields["period_summary"].item())
        return cls(**fields)


#: A function that returns the sample of a given name.
SampleLoader = Callable[[str], Sample]


def by_name(paths: list[Path]) -> SampleLoader:
    """Return a loader of these files by their names, which keeps the last two in memory."""
    path_by_name = {path.stem: path for path in paths}
    return lru_cache(2)(lambda name: _load(path_by_name[name]))


def _load(path: Path) -> Sample:
    """The jobs of a batch share the small samples, which take as long to load as to fit on."""
    stat = path.stat()
    if stat.st_size > _MOST_BYTES_SHARED:
        return Sample.load(path)
    return _load_shared(path.absolute(), version=(stat.st_ino, stat.st_ctime_ns))


@lru_cache(4)
def _load_shared(path: Path, version: tuple[int, int]) -> Sample:
    return Sample.load(path)


def places(codes: np.ndarray, count: int) -> np.ndarray:
    """Return for each of the dataset's `count` positions its place in `codes`, or -1."""
    place = np.full(count, -1, np.int32)
    place[codes] = np.arange(len(codes))
    return place
