"""The items that a recommender knows: their IDs, their categories, and which may be offered."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from driftcal.serving.id_index import UNKNOWN, IdIndex


class ItemFacts(NamedTuple):
    """What was known of items at the fit, even of those that had no row to learn from."""

    #: The columns `item` and `is_offered`. The items with a row come first, in the order of IDs.
    table: pl.DataFrame
    fitted_item_count: int
    #: The table's items by categories, if the dataset has any.
    categories: csr_array | None
    #: Whether an item that the table lacks may be offered. Under `available` it may not.
    offers_others: bool


class Catalogue:
    """An item gets a number with its first row. Each array has a value for each numbered item."""

    def __init__(self, facts: ItemFacts) -> None:
        self.facts = facts
        fitted = facts.table.head(facts.fitted_item_count)
        self.ids = fitted["item"]
        self.index = IdIndex(self.ids)
        self.is_offered = fitted["is_offered"].to_numpy()
        self.categories = None
        if facts.categories is not None:
            self.categories = facts.categories[: facts.fitted_item_count]
        #: Numbers that sort as the IDs do.
        self.id_order = np.arange(facts.fitted_item_count, dtype=np.float64)
        self._without_rows = IdIndex(facts.table["item"].slice(facts.fitted_item_count))

    def __len__(self) -> int:
        return len(self.index)

    def add(self, ids: list[str]) -> list[int]:
        """Return the number of each item, after adding those that are new."""
        count = len(self)
        numbers = self.index.add(ids)
        if new_ids := self.index.ids[count:]:
            self.ids = pl.concat([self.ids, pl.Series("item", new_ids)], rechunk=True)
            self._add_facts(new_ids)
            self._order_later_ids()
        return numbers

    def _add_facts(self, new_ids: list[str]) -> None:
        facts = self.facts
        places = np.array(self._without_rows.numbers(new_ids))
        is_listed = places != UNKNOWN
        rows = facts.fitted_item_count + places[is_listed]
        is_offered = np.full(len(new_ids), facts.offers_others)
        is_offered[is_listed] = facts.table["is_offered"].gather(rows).to_numpy()
        self.is_offered = np.append(self.is_offered, is_offered)
        if facts.categories is not None:
            listed = facts.categories[rows]
            # An item that the table lacks gets an empty row, by ending where the one before did.
            indptr = listed.indptr[np.append(0, np.cumsum(is_listed))]
            added = csr_array(
                (listed.data, listed.indices, indptr), (len(new_ids), listed.shape[1])
            )
            self.categories = vstack([self.categories, added], format="csr")

    def _order_later_ids(self) -> None:
        """If the fitted items a and d have 0 and 1, the later b and c get 1/3 and 2/3."""
        count = self.facts.fitted_item_count
        fitted, later = self.ids.head(count), self.ids.slice(count)
        fraction = later.rank("ordinal").to_numpy() / (len(later) + 1)
        between = fitted.search_sorted(later).to_numpy() - 1.0 + fraction
        self.id_order = np.append(self.id_order[:count], between)

    def unavailable(
        self, exclude: list[str] | None = None, available: list[str] | None = None
    ) -> np.ndarray:
        """Return the items that may not be offered, with the further limits of one call."""
        is_offered = self.is_offered
        if available is not None:
            is_offered = is_offered & self._is_among(available)
        if exclude is not None:
            is_offered = is_offered & ~self._is_among(exclude)
        return np.flatnonzero(~is_offered)

    def _is_among(self, ids: list[str]) -> np.ndarray:
        is_among = np.zeros(len(self), bool)
        is_among[[number for number in self.index.numbers(ids) if number != UNKNOWN]] = True
        return is_among
