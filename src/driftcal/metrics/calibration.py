"""Miscalibration: how far a list's categories are from a user's."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.components import CITE, Need, Usage
from driftcal.compute.sparse import entry_rows, from_padded, normalised, row_sizes
from driftcal.config.studies import Calibration
from driftcal.metrics.base import BuiltInMetric
from driftcal.protocols.tasks.context import Context


class Miscalibration(BuiltInMetric):
    meaning = "how far a list's mix of categories is from the user's; 0 is a perfect match"
    label = "Miscalibration"
    cites = ("steck2018",)
    lower_is_better = True
    needs = (Need.CATEGORIES,)

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return [
            f"For {usage.name} we took the Kullback–Leibler divergence{CITE} of a list's "
            f"categories from the user's target, with {usage.divergence_settings}.",
            *target_sentences(usage),
        ]

    def unit(self, calibration: Calibration) -> str:
        return "bits" if calibration.base == 2 else f"base {calibration.base:.3g}"

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        listed = list_profiles(lists, context.item_categories)
        return divergence(target_profiles(context), listed, context.calibration)


def target_sentences(usage: Usage) -> list[str]:
    """Return a paper's sentence on what the targets are made from, if the protocol says so."""
    if not usage.target:
        return []
    return [f"The target of {usage.name} was the distribution of categories over {usage.target}."]


def target_profiles(context: Context) -> csr_array:
    """Return the distributions over categories that the audience's lists should have."""
    task = context.task
    return context.cached(
        "targets",
        lambda: profiles(
            task.calibration_items[task.audience], context.with_ids.dataset_categories
        ),
    )


def list_profiles(lists: np.ndarray, categories: csr_array) -> csr_array:
    """Return each list's distribution over categories. `categories` is items by categories."""
    items = from_padded(lists, np.ones(lists.shape), lists >= 0, width=categories.shape[0])
    return profiles(items, categories)


def profiles(items: csr_array, categories: csr_array) -> csr_array:
    """Return each row's distribution over categories. It is empty if none of its items has one."""
    shares = items @ categories
    shares.sort_indices()
    return normalised(shares)


def divergence(target: csr_array, listed: csr_array, settings: Calibration) -> np.ndarray:
    """Return KL(target ‖ listed) for each row, smoothed as Steck does. An empty target has NaN."""
    rows, p = entry_rows(target), target.data
    q = listed[rows, target.indices] if target.nnz else np.empty(0)
    smoothed_q = (1 - settings.smoothing) * q + settings.smoothing * p
    nats = np.bincount(rows, p * np.log(p / smoothed_q), target.shape[0])
    nats = nats.clip(0, -np.log(settings.smoothing))  # Only rounding can leave this range.
    return np.where(row_sizes(target) > 0, nats / np.log(settings.base), np.nan)
