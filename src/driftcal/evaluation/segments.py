"""Users in thirds, by how much they consume and by how varied their categories are."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.datasets.log import Ids
from driftcal.metrics.calibration import profiles
from driftcal.protocols.samples.sample import Sample

KINDS = ("activity", "entropy")
LEVELS = ("low", "mid", "high")
NO_THIRD = -1


def thirds(sample: Sample, categories: csr_array | None, dataset_users: int) -> np.ndarray:
    """One row per kind, with each of the dataset's users' third."""
    items = sample.profiles()
    measures = [row_sizes(items).astype(float)]
    if categories is not None:
        shares = profiles(items, categories)
        terms = -shares.data * np.log2(shares.data)
        entropy = np.bincount(entry_rows(shares), terms, sample.shape[0]).round(12)
        measures.append(np.where(row_sizes(shares) > 0, entropy, np.nan))
    result = np.full((len(measures), dataset_users), NO_THIRD, np.int8)
    for row, values in zip(result, measures, strict=True):
        # Equal values go by ID, which keeps the thirds equal in size. NaN sorts last.
        order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
        row[sample.user_codes[order]] = 3 * np.arange(len(order)) // max(len(order), 1)
    return result


def members(third: np.ndarray) -> dict[str, np.ndarray]:
    """By segment name, which of the users belong to it."""
    named = {
        f"{kind}_{level}": row == number
        for kind, row in zip(KINDS, third, strict=False)
        for number, level in enumerate(LEVELS)
    }
    return {"all": np.ones(third.shape[1], bool), **named}


def table(third: np.ndarray, ids: Ids) -> pl.DataFrame:
    levels = pl.Series([*LEVELS, None])
    columns = {kind: levels.gather(row) for kind, row in zip(KINDS, third, strict=False)}
    return pl.DataFrame({"user": ids.users, **columns}).filter(third[0] != NO_THIRD)
