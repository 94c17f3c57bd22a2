"""The rows that a model may learn from, as plain arrays that load without polars."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.files import write_arrays


class Shape(NamedTuple):
    """What the cost of fitting to a sample depends on."""

    users: int = 0
    items: int = 0
    rows: int = 0
    #: The ways from an item through a user to an item: the sum of the users' squared rows.
    paths: int = 0

    @classmethod
    def read(cls, path: Path | str) -> "Shape":
        """Of a saved sample. It is empty while the sample is still to be made."""
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as arrays:
            users, items, rows, _, paths = arrays["sizes"].tolist()
            return cls(users, items, rows, paths)
        return cls()


@dataclass
class Sample:
    """Distinct (user, item) pairs, sorted, and numbered within the sample.

    Numbering within the sample keeps every result independent of rows outside it.
    """

    #: The dataset's position of each of the sample's users and items.
    user_codes: np.ndarray
    item_codes: np.ndarray
    user: np.ndarray
    item: np.ndarray
    #: Its users, items and rows, the dataset's items, and the paths of its `Shape`.
    sizes: np.ndarray
    time: np.ndarray | None = None
    window: np.ndarray | None = None
    #: Under `forward`, the rows of a pair before its latest: the pair's place, time and window.
    repeat_pair: np.ndarray | None = None
    repeat_time: np.ndarray | None = None
    repeat_window: np.ndarray | None = None
    #: Under `forward`, the predicted period's pairs: the sample's users and the dataset's items.
    future_user: np.ndarray | None = None
    future_item: np.ndarray | None = None
    #: Under `forward`, the dataset's users and items whose first row comes after the cut-off.
    later_users: np.ndarray | None = None
    later_items: np.ndarray | None = None
    #: Under `forward`, that period's dates and counts.
    period: dict[str, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.user_codes), len(self.item_codes)

    @property
    def dataset_items(self) -> int:
        return int(self.sizes[3])

    def without_future(self) -> "Sample":
        """Under `forward`, the sample as it was known at the cut-off."""
        return replace(
            self, future_user=None, future_item=None, later_users=None, later_items=None, period={}
        )

    def profiles(self) -> csr_array:
        """The sample's users by the dataset's items."""
        shape = self.shape[0], self.dataset_items
        return from_sorted(self.user, self.item_codes[self.item], shape)

    def all_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """User, item, time and window, with the repeats, sorted by the first three."""
        pair = np.arange(len(self.user))
        columns: Any = (
            (pair, self.repeat_pair),
            (self.time, self.repeat_time),
            (self.window, self.repeat_window),
        )
        pair, time, window = (
            np.insert(latest, columns[0][1], earlier) for latest, earlier in columns
        )
        return self.user[pair], self.item[pair], time, window

    def save(self, path: Path) -> None:
        write_arrays(path, vars(self) | {"period": json.dumps(self.period)})

    @classmethod
    def load(cls, path: Path) -> "Sample":
        with np.load(path) as saved:
            return cls(**dict(saved) | {"period": json.loads(saved["period"].item())})


#: A function that returns the sample of a given name.
SampleLoader = Callable[[str], Sample]


def by_name(paths: list[Path]) -> SampleLoader:
    """Loads the sample in the file of that name, and keeps the last two in memory."""
    named = {path.stem: path for path in paths}
    return lru_cache(2)(lambda name: Sample.load(named[name]))


def places(codes: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` dataset positions its place in `codes`, or -1."""
    place = np.full(count, -1, np.int32)
    place[codes] = np.arange(len(codes))
    return place
