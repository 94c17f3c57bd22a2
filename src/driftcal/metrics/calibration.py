"""Miscalibration: how far a list's categories are from a user's."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.components import CITE, Need, Usage
from driftcal.compute.sparse import entry_rows, normalised, row_sizes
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
        return divergence(targets(context), offered(lists, context), context.calibration)


def target_sentences(usage: Usage) -> list[str]:
    """For a paper, what `targets` are made from, if the protocol says so."""
    if not usage.target:
        return []
    return [f"The target of {usage.name} was the distribution of categories over {usage.target}."]


def targets(context: Context) -> csr_array:
    """The distributions that the audience's lists should have."""
    task = context.task
    return context.cached(
        "targets",
        lambda: profiles(task.consumed[task.audience], context.with_ids.dataset_categories),
    )


def offered(lists: np.ndarray, context: Context) -> csr_array:
    return profiles(list_matrix(lists, context.shape[1]), context.item_categories)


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
