"""Miscalibration: how far a list's categories are from a user's."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.compute.sparse import entry_rows, normalised, row_sizes
from driftcal.config.base import Number, Settings


class Calibration(Settings):
    #: The share of the user's own distribution mixed into the list's, which keeps the KL finite.
    smoothing: Annotated[Number, Field(gt=0, lt=1)] = 0.01
    base: Annotated[Number, Field(gt=1)] = 2


def profiles(items: csr_array, categories: csr_array) -> csr_array:
    """Each row's distribution over categories. It is empty if none of its items has one."""
    shares = items @ categories
    shares.sort_indices()
    return normalised(shares)


def list_matrix(lists: np.ndarray, items: int) -> csr_array:
    filled = lists >= 0
    starts = np.append(0, np.cumsum(filled.sum(axis=1)))
    return csr_array((np.ones(starts[-1]), lists[filled], starts), shape=(len(lists), items))


def divergence(target: csr_array, offered: csr_array, settings: Calibration) -> np.ndarray:
    """Smoothed KL(target ‖ offered) per row. NaN marks an empty target."""
    rows, wanted = entry_rows(target), target.data
    given = offered[rows, target.indices] if len(rows) else wanted
    terms = wanted * np.log(
        wanted / ((1 - settings.smoothing) * given + settings.smoothing * wanted)
    )
    nats = np.bincount(rows, terms, target.shape[0]).clip(0, -np.log(settings.smoothing))
    return np.where(row_sizes(target) > 0, nats / np.log(settings.base), np.nan)
