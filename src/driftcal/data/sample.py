"""The rows that a model may learn from, as plain arrays that load without polars."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from driftcal.files import write_arrays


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
    #: Users, items and rows of the sample, then the number of items in the dataset.
    sizes: np.ndarray
    time: np.ndarray | None = None
    window: np.ndarray | None = None
    #: Under `forward`, the predicted period's pairs: the sample's users and the dataset's items.
    future_user: np.ndarray | None = None
    future_item: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.user_codes), len(self.item_codes)

    @property
    def dataset_items(self) -> int:
        return int(self.sizes[3])

    def save(self, path: Path) -> None:
        write_arrays(path, vars(self))

    @classmethod
    def load(cls, path: Path) -> "Sample":
        with np.load(path) as arrays:
            return cls(**arrays)


def places(codes: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` dataset positions its place in `codes`, or -1."""
    place = np.full(count, -1, np.int32)
    place[codes] = np.arange(len(codes))
    return place
