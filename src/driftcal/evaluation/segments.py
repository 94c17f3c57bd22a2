"""Segments of users: thirds by activity and by entropy, and the groups that a user's file names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.config.segments import THIRDS, THIRDS_BY, segment_name
from driftcal.datasets.log import Ids
from driftcal.metrics.calibration import profiles
from driftcal.protocols.samples.sample import Sample

#: In place of a level, for a user who is in none of a grouping's segments.
NO_LEVEL = -1
#: By the name of each segment, a mask of the dataset's users. It starts with `all`.
Members = dict[str, np.ndarray]


@dataclass
class Grouping:
    """One way to divide the users into segments, such as by activity or by country."""

    name: str
    #: The value that each of its segments stands for, such as low or DE.
    levels: Sequence[str]
    #: For each of the dataset's users, a place in `levels`, or `NO_LEVEL`.
    user_levels: np.ndarray

    @classmethod
    def of_column(cls, column: pl.Series) -> "Grouping":
        """Return the grouping by a column that has a text or null for each of the users."""
        levels: Sequence[str] = THIRDS
        if column.name not in THIRDS_BY:
            levels = sorted(column.drop_nulls().unique(), key=_natural_order)
        places = column.cast(pl.Enum(levels)).to_physical().cast(pl.Int16).fill_null(NO_LEVEL)
        return cls(column.name, levels, places.to_numpy())

    def as_column(self) -> pl.Series:
        levels = pl.Series(self.name, [*self.levels, None], pl.String)
        return levels.gather(self.user_levels)  # As an index, NO_LEVEL picks the last.

    @cached_property
    def members(self) -> Members:
        return {
            segment_name(self.name, level): self.user_levels == place
            for place, level in enumerate(self.levels)
        }


def _natural_order(text: str) -> tuple[list[str], str]:
    """Return a key by which '2 years' comes before '10 years'."""
    parts = re.split(r"(\d+)", text.casefold())
    return [part.zfill(20) if part.isdecimal() else part for part in parts], text


def thirds(sample: Sample, categories: csr_array | None, dataset_users: int) -> list[Grouping]:
    """Return the sample's users in thirds by their number of items, and maybe by their entropy."""
    user_items = sample.user_items()
    measures = [row_sizes(user_items).astype(float)]
    if categories is not None:
        measures.append(_entropy(profiles(user_items, categories)))
    groupings = []
    for name, values in zip(THIRDS_BY, measures, strict=False):
        users = int(np.count_nonzero(~np.isnan(values)))
        # Equal values go by ID, which keeps the thirds equal in size. NaN sorts last.
        order = np.argsort(values, kind="stable")[:users]
        user_thirds = np.full(dataset_users, NO_LEVEL, np.int8)
        user_thirds[sample.user_codes[order]] = 3 * np.arange(users) // max(users, 1)
        groupings.append(Grouping(name, THIRDS, user_thirds))
    return groupings


def _entropy(shares: csr_array) -> np.ndarray:
    """Return the entropy of each user's shares of categories, or NaN for a user who has none."""
    terms = -shares.data * np.log2(shares.data)
    # Rounded, so that the order of the terms does not decide between equal entropies.
    entropy = np.bincount(entry_rows(shares), terms, shares.shape[0]).round(12)
    return np.where(row_sizes(shares) > 0, entropy, np.nan)


def members(groupings: Sequence[Grouping], dataset_users: int) -> Members:
    """Return the segment of all users, and then those of each grouping."""
    masks = {"all": np.ones(dataset_users, bool)}
    for grouping in groupings:
        masks |= grouping.members
    return masks


def table(groupings: Sequence[Grouping], ids: Ids) -> pl.DataFrame:
    """Return a row for each of the sample's users, with their ID and a column for each grouping."""
    columns = [ids.users.alias("user"), *(grouping.as_column() for grouping in groupings)]
    return pl.DataFrame(columns).drop_nulls("activity")  # Only the sample's users have one.


def from_table(rows: pl.DataFrame, ids: Ids) -> list[Grouping]:
    """Return the groupings that `table` was made from."""
    users = ids.users.alias("user").to_frame()
    of_all_users = users.join(rows, "user", "left", maintain_order="left")
    return [Grouping.of_column(column) for column in of_all_users.drop("user")]
