"""The IDs and categories that the rows and columns of a task stand for."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from driftcal.protocols.samples.sample import Sample

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Ids


@dataclass
class Metadata:
    """The IDs and categories of a sample's users and items, and none of its rows."""

    users: "pl.Series"
    items: "pl.Series"
    #: Items by categories. Each row sums to 1, or is empty.
    item_categories: csr_array | None

    @cached_property
    def user_ids(self) -> np.ndarray:
        return self.users.to_numpy()

    @cached_property
    def item_ids(self) -> np.ndarray:
        return self.items.to_numpy()

    def of(self, users: np.ndarray, items: np.ndarray) -> "Metadata":
        """Return the IDs and categories of the users and the items at these positions."""
        categories = None if self.item_categories is None else self.item_categories[items]
        return Metadata(self.users.gather(users), self.items.gather(items), categories)


@dataclass
class SampleWithIds:
    """A sample with its dataset's IDs and categories.

    The sample holds the rows to be tested on, so models and re-rankers get only `metadata`.
    """

    sample: Sample
    ids: "Ids"
    #: All of the dataset's items by categories.
    dataset_categories: csr_array | None = None

    @cached_property
    def metadata(self) -> Metadata:
        of_dataset = Metadata(self.ids.users, self.ids.items, self.dataset_categories)
        return of_dataset.of(self.sample.user_codes, self.sample.item_codes)


class HasMetadata:
    """Shortcuts to `metadata`, which models, re-rankers and metrics all have."""

    metadata: Metadata | None

    @property
    def item_categories(self) -> csr_array | None:
        return self.metadata.item_categories if self.metadata else None

    @property
    def user_ids(self) -> np.ndarray:
        assert self.metadata
        return self.metadata.user_ids

    @property
    def item_ids(self) -> np.ndarray:
        assert self.metadata
        return self.metadata.item_ids
