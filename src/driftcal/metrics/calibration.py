"""Miscalibration: how far a list's categories are from a user's."""

from typing import Annotated, Literal

import numpy as np
from scipy.sparse import csr_array

from driftcal.components import CITE, Need, Usage
from driftcal.compute.sparse import entry_rows, from_padded, normalised, row_sizes
from driftcal.config.base import Keyword, Settings
from driftcal.config.studies import Calibration
from driftcal.metrics.base import BuiltInMetric
from driftcal.protocols.tasks.context import Context

#: The items whose categories a list should match: all that the user had before the test, those in
#: the window, or those in the test itself.
Target = Literal["past", "window", "test"]


class CategoryMetric(BuiltInMetric):
    """A measure of how far a list's mix of categories is from that of the user's target."""

    class Options(Settings):
        #: Without a value it is the protocol's own: test under `forward`, and else window.
        target: Annotated[Target | None, Keyword] = None

    options: Options

    lower_is_better = True
    needs = (Need.CATEGORIES,)
    listed_if_set = technical_settings = ("target",)  # A sentence of its own gives the target.

    @property
    def qualifier(self) -> str:
        return f"vs. {self.options.target}" if self.options.target else ""

    def target_profiles(self, context: Context) -> csr_array:
        """Return the distributions over categories that the audience's lists should have."""
        task, target = context.task, self.options.target

        def compute() -> csr_array:
            if target in task.other_targets:
                return profiles(task.other_targets[target][task.audience], context.item_categories)
            items = task.calibration_items[task.audience]
            return profiles(items, context.with_ids.dataset_categories)

        return context.cached(("targets", target), compute)


class Miscalibration(CategoryMetric):
    meaning = "how far a list's mix of categories is from the user's; 0 is a perfect match"
    label = "Miscalibration"
    cites = ("steck2018",)

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return [
            f"For miscalibration we took the Kullback–Leibler divergence{CITE} of a list's "
            f"categories from the user's target, with {usage.divergence_settings}.",
            *target_sentences(usage),
        ]

    def unit(self, calibration: Calibration) -> str:
        return "bits" if calibration.base == 2 else f"base {calibration.base:.3g}"

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        listed = list_profiles(lists, context.item_categories)
        return divergence(self.target_profiles(context), listed, context.calibration)


def target_sentences(usage: Usage) -> list[str]:
    """Return a paper's sentence on what the targets are made from, if the protocol says so."""
    [target] = usage.axes.get("target", [None])
    if target not in usage.targets:
        return []
    items = usage.targets[target]
    return [f"The target of {usage.name} was the distribution of categories over {items}."]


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
