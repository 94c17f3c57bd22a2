"""What the rows of all users add up to for each item, in windows that count back from the last row.

On all history, an update changes only its own items' `item_degree` and `tie_rank`. It moves every
window, though, so all that depends on those is counted again from all rows when it is next needed.
"""

from bisect import bisect_left

import numpy as np
import polars as pl

from driftcal.compute.arrays import extended
from driftcal.config.windows import Cutting
from driftcal.datasets.zones import TIME, from_microseconds
from driftcal.protocols.histories.base import History
from driftcal.protocols.histories.weighting import row_weights
from driftcal.protocols.samples import windows
from driftcal.protocols.tasks.caching import Caching
from driftcal.protocols.tasks.request import NewRows
from driftcal.serving.catalogue import Catalogue
from driftcal.serving.rows import Rows

#: No window is longer than so many times its usual length, whatever the months and the clocks do.
_LONGEST_WINDOW = 1.1
#: After an update with more new pairs than this, the items are sorted anew.
_FEW_PAIRS = 50


class ItemTotals(Caching):
    def __init__(
        self,
        rows: Rows,
        all_rows: Rows,
        catalogue: Catalogue,
        history: History,
        window_size: str,
        zone: str,
    ) -> None:
        """It adds up `rows`, which may be those of some events. Windows end with `all_rows`."""
        super().__init__()
        self._all_rows = all_rows
        self._rows, self._catalogue, self._history = rows, catalogue, history
        self._cutting, self._zone = Cutting(size=window_size, anchor="latest"), zone
        #: Whether a row's weight depends on its window.
        self.uses_windows = history.weights(np.ones(1, np.int32)) is not None
        self._user_counts = np.bincount(rows.pair_item, minlength=len(catalogue)).astype(np.float64)
        #: The items in the order of `tie_rank`, when that was last worked out.
        self._order = np.arange(len(catalogue))

    def take_in(self, rows: NewRows) -> None:
        """Count the new rows. They may be none, if an update had only other events."""
        tie_rank = self._cached.get("tie rank")
        self._cached.clear()
        self._user_counts = extended(self._user_counts, len(self._catalogue), 0)
        items = rows.item[rows.is_new_pair]
        # Among some events, an item may have no user, and then its ID alone gives its place.
        is_subset = self._rows is not self._all_rows
        if tie_rank is None or self.uses_windows or is_subset or len(items) > _FEW_PAIRS:
            np.add.at(self._user_counts, items, 1)
            return
        # New items start last, and each item that gains a user moves up.
        last_places = np.arange(len(tie_rank), len(self._catalogue), dtype=np.int32)
        self._order = np.append(self._order, last_places)
        tie_rank = np.append(tie_rank, last_places)
        for item in items.tolist():
            self._user_counts[item] += 1
            self._move_up(item, tie_rank)
        self._cached["tie rank"] = tie_rank

    def _move_up(self, item: int, tie_rank: np.ndarray) -> None:
        """Put an item that has gained a user in its place, which is quicker than sorting all."""

        def key(other: int) -> tuple[float, float]:
            return -self._user_counts[other], self._catalogue.id_order[other]

        order, old = self._order, int(tie_rank[item])
        new = bisect_left(order, key(item), hi=old, key=key)
        order[new + 1 : old + 1] = order[new:old]
        order[new] = item
        tie_rank[order[new : old + 1]] = np.arange(new, old + 1)

    def windows(self, times: np.ndarray) -> np.ndarray:
        """Return the window of each time, where 1 is the one that ends at the last row."""
        frame = pl.LazyFrame({"time": pl.Series(times).cast(TIME)})
        last = from_microseconds(self._all_rows.last_time)
        return windows.number(frame, self._cutting, last, self._zone).collect()["window"].to_numpy()

    # These three are what a `Training` of all users would have under the same names.

    @property
    def item_degree(self) -> np.ndarray:
        if not self.uses_windows:
            return self._user_counts
        rows = self._rows
        return self.cached(
            "item degree",
            lambda: np.bincount(
                rows.pair_item, self._weights(rows.pair_time), len(self._catalogue)
            ),
        )

    @property
    def tie_rank(self) -> np.ndarray:
        return self.cached("tie rank", self._tie_rank)

    def smallest_count(self) -> float:
        return self.cached("smallest count", self._smallest_count)

    def recent_users(self, window_count: int) -> np.ndarray:
        """Return each item's number of users in so many of the newest windows."""
        return self.cached(("recent", window_count), lambda: self._recent_users(window_count))

    def _weights(self, times: np.ndarray) -> np.ndarray:
        return row_weights(self._history, self.windows(times))

    def _tie_rank(self) -> np.ndarray:
        self._order = np.lexsort((self._catalogue.id_order, -self.item_degree))
        rank = np.empty(len(self._order), np.int32)
        rank[self._order] = np.arange(len(rank), dtype=np.int32)
        return rank

    def _smallest_count(self) -> float:
        rows = self._rows
        if not self.uses_windows:
            return float(np.bincount(rows.row_pair).min())
        counts = np.bincount(rows.row_pair, self._weights(rows.row_time))
        kept = counts[self._weights(rows.pair_time) > 0]
        return float(kept.min()) if len(kept) else 1.0

    def _recent_users(self, window_count: int) -> np.ndarray:
        rows = self._rows
        reach = _LONGEST_WINDOW * window_count * self._cutting.duration.microseconds
        pairs = np.flatnonzero(rows.pair_time >= self._all_rows.last_time - int(reach))
        pairs = pairs[self.windows(rows.pair_time[pairs]) <= window_count]
        return np.bincount(rows.pair_item[pairs], minlength=len(self._catalogue))
