"""What re-rankers and metrics know besides scores and lists."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from driftcal.config.studies import Calibration
from driftcal.data.sample import Sample
from driftcal.tasks.sharing import Sharing
from driftcal.tasks.task import Task

if TYPE_CHECKING:
    from driftcal.data.log import Ids


@dataclass
class Context(Sharing):
    task: Task
    k: int
    sample: Sample
    ids: "Ids"
    #: All of the dataset's items by categories. Each row sums to 1, or is empty.
    dataset_categories: csr_array | None = None
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def shape(self) -> tuple[int, int]:
        """Users, and candidate items."""
        return self.task.seen.shape

    @cached_property
    def item_categories(self) -> csr_array | None:
        """The candidate items' rows of `dataset_categories`."""
        categories = self.dataset_categories
        return None if categories is None else categories[self.sample.item_codes]

    @cached_property
    def user_ids(self) -> np.ndarray:
        return self.ids.users.gather(self.sample.user_codes).to_numpy()

    @cached_property
    def item_ids(self) -> np.ndarray:
        return self.ids.items.gather(self.sample.item_codes).to_numpy()
