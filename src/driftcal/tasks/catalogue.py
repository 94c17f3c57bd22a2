"""Who and what the positions in a task stand for."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from driftcal.data.sample import Sample

if TYPE_CHECKING:
    from driftcal.data.log import Ids


@dataclass
class Catalogue:
    sample: Sample
    ids: "Ids"
    #: All of the dataset's items by categories. Each row sums to 1, or is empty.
    dataset_categories: csr_array | None = None

    @cached_property
    def item_categories(self) -> csr_array | None:
        categories = self.dataset_categories
        return None if categories is None else categories[self.sample.item_codes]

    @cached_property
    def user_ids(self) -> np.ndarray:
        return self.ids.users.gather(self.sample.user_codes).to_numpy()

    @cached_property
    def item_ids(self) -> np.ndarray:
        return self.ids.items.gather(self.sample.item_codes).to_numpy()


class Catalogued:
    """What models, re-rankers and metrics may all look up."""

    catalogue: Catalogue | None

    @property
    def item_categories(self) -> csr_array | None:
        return self.catalogue.item_categories if self.catalogue else None

    @property
    def user_ids(self) -> np.ndarray:
        assert self.catalogue
        return self.catalogue.user_ids

    @property
    def item_ids(self) -> np.ndarray:
        assert self.catalogue
        return self.catalogue.item_ids
