"""Segments of users: thirds by how many items they have, and by how varied their categories are."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.datasets.log import Ids
from driftcal.metrics.calibration import profiles
from driftcal.protocols.samples.sample import Sample

#: What users are ranked by. A dataset without categories has only the first kind.
KINDS = ("activity", "entropy")
#: The names of the thirds 0, 1 and 2.
LEVELS = ("low", "mid", "high")
#: In place of a third, for a user who is not in the sample or has no item with a category.
NO_THIRD = -1


def thirds(sample: Sample, categories: csr_array | None, dataset_users: int) -> np.ndarray:
    """Return the third that each user is in, as a matrix of kinds by the dataset's users."""
    user_items = sample.user_items()
    values_by_kind = [row_sizes(user_items).astype(float)]
    if categories is not None:
        values_by_kind.append(_entropy(profiles(user_items, categories)))
    user_thirds = np.full((len(values_by_kind), dataset_users), NO_THIRD, np.int8)
    for row, values in zip(user_thirds, values_by_kind, strict=True):
        users = int(np.count_nonzero(~np.isnan(values)))
        # Equal values go by ID, which keeps the thirds equal in size. NaN sorts last.
        order = np.argsort(values, kind="stable")[:users]
        row[sample.user_codes[order]] = 3 * np.arange(users) // max(users, 1)
    return user_thirds


def _entropy(shares: csr_array) -> np.ndarray:
    """Return the entropy of each user's shares of categories, or NaN for a user who has none."""
    terms = -shares.data * np.log2(shares.data)
    # Rounded, so that the order of the terms does not decide between equal entropies.
    entropy = np.bincount(entry_rows(shares), terms, shares.shape[0]).round(12)
    return np.where(row_sizes(shares) > 0, entropy, np.nan)


def members(user_thirds: np.ndarray) -> dict[str, np.ndarray]:
    """Return a mask of the dataset's users for each segment: all, activity_low and so on."""
    masks = {"all": np.ones(user_thirds.shape[1], bool)}
    for kind, row in zip(KINDS, user_thirds, strict=False):
        for third, level in enumerate(LEVELS):
            masks[f"{kind}_{level}"] = row == third
    return masks


def table(user_thirds: np.ndarray, ids: Ids) -> pl.DataFrame:
    """Return a row for each of the sample's users, with their ID and their level of each kind."""
    levels = pl.Series([*LEVELS, None])  # As an index, NO_THIRD picks the last.
    columns = {kind: levels.gather(row) for kind, row in zip(KINDS, user_thirds, strict=False)}
    is_in_sample = user_thirds[KINDS.index("activity")] != NO_THIRD
    return pl.DataFrame({"user": ids.users, **columns}).filter(is_in_sample)
