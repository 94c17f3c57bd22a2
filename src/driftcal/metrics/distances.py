"""Measures of miscalibration that lie between 0 and 1: in categories, and in popularity."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from driftcal.components import Usage
from driftcal.compute.sparse import entry_rows, row_sizes, with_values
from driftcal.config.studies import Calibration
from driftcal.metrics.base import BuiltInMetric
from driftcal.metrics.calibration import CategoryMetric, list_profiles, profiles, target_sentences
from driftcal.protocols.tasks.context import Context

_HEAD, _MIDDLE, _TAIL = range(3)


class Hellinger(CategoryMetric):
    meaning = "how far a list's mix of categories is from the user's, from 0 to 1"
    label = "Hellinger distance"
    is_eponym = True

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return target_sentences(usage)

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        target = self.target_profiles(context)
        listed = list_profiles(lists, context.item_categories)
        squares = ((target.sqrt() - listed.sqrt()) ** 2).sum(axis=1)
        return _bounded(np.sqrt(squares / 2), target, listed)


class JensenShannon(CategoryMetric):
    meaning = "how far a list's mix of categories is from the user's, from 0 to 1"
    label = "Jensen–Shannon"
    is_eponym = True

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return target_sentences(usage)

    def unit(self, calibration: Calibration) -> str:
        return "bits"

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        listed = list_profiles(lists, context.item_categories)
        return jensen_shannon(self.target_profiles(context), listed)


class PopularityMiscalibration(BuiltInMetric):
    meaning = "how far a list's mix of popular and niche items is from the user's, from 0 to 1"
    label = "Popularity miscalibration"
    cites = ("abdollahpouri2021",)
    lower_is_better = True

    def unit(self, calibration: Calibration) -> str:
        return "bits"

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        task = context.task
        groups = context.cached("popularity groups", lambda: popularity_groups(task.history))
        target = context.cached(
            "popularity targets", lambda: profiles(task.history[task.audience], groups)
        )
        return jensen_shannon(target, list_profiles(lists, groups))


def popularity_groups(history: csr_array) -> csr_array:
    """Return items by the three groups head, middle and tail, which then serve as categories.

    The head is the fewest most popular items that hold a fifth of the rows. The tail is the same
    from the other end.
    """
    item_count, row_count = history.shape[1], history.nnz
    degree = np.bincount(history.indices, minlength=item_count)
    order = np.argsort(-degree, kind="stable")
    rows_after = row_count - degree[order].cumsum()
    rows_before = row_count - rows_after - degree[order]
    is_head = 5 * rows_before < row_count
    is_tail = 5 * rows_after < row_count
    group = np.empty(item_count, np.int32)
    group[order] = np.select([is_head, is_tail], [_HEAD, _TAIL], _MIDDLE)
    return csr_array((np.ones(item_count), group, np.arange(item_count + 1)), (item_count, 3))


def jensen_shannon(target: csr_array, listed: csr_array) -> np.ndarray:
    """Return the divergence of each pair of rows, in bits."""
    mixture = (target + listed) / 2
    nats = np.zeros(target.shape[0])
    for shares in (target, listed):
        if shares.nnz:
            terms = rel_entr(shares.data, mixture[entry_rows(shares), shares.indices])
            nats += with_values(shares, terms).sum(axis=1) / 2
    return _bounded(nats / np.log(2), target, listed)


def _bounded(distances: np.ndarray, target: csr_array, listed: csr_array) -> np.ndarray:
    """Return the distances within 0 and 1, with NaN for no target and 1 for a list with no mix."""
    distances = np.where(row_sizes(listed) == 0, 1, distances.clip(0, 1))
    return np.where(row_sizes(target) == 0, np.nan, distances)
