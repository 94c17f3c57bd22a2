"""Bounded distances between a list and a user: in categories, and in popularity."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from driftcal.components import Need, Usage
from driftcal.compute.sparse import entry_rows, row_sizes, with_values
from driftcal.config.studies import Calibration
from driftcal.metrics.base import BuiltInMetric
from driftcal.metrics.calibration import list_matrix, offered, profiles, target_sentences, targets
from driftcal.protocols.tasks.context import Context

#: The head and the tail each hold one row in so many.
_ONE_IN = 5


class Hellinger(BuiltInMetric):
    meaning = "how far a list's mix of categories is from the user's, from 0 to 1"
    label = "Hellinger distance"
    is_eponym = True
    lower_is_better = True
    needs = (Need.CATEGORIES,)

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return target_sentences(usage)

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        target, given = targets(context), offered(lists, context)
        squares = ((target.sqrt() - given.sqrt()) ** 2).sum(axis=1)
        return _bounded(np.sqrt(squares / 2), target, given)


class JensenShannon(BuiltInMetric):
    meaning = "how far a list's mix of categories is from the user's, from 0 to 1"
    label = "Jensen–Shannon"
    is_eponym = True
    lower_is_better = True
    needs = (Need.CATEGORIES,)

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return target_sentences(usage)

    def unit(self, calibration: Calibration) -> str:
        return "bits"

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        return jensen_shannon(targets(context), offered(lists, context))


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
        return jensen_shannon(target, profiles(list_matrix(lists, context.shape[1]), groups))


def popularity_groups(history: csr_array) -> csr_array:
    """Items by head, middle and tail. An end has the fewest items that hold its share of rows."""
    items = history.shape[1]
    degree = np.bincount(history.indices, minlength=items)
    order = np.argsort(-degree, kind="stable")
    after = history.nnz - degree[order].cumsum()
    before = history.nnz - after - degree[order]
    group = np.empty(items, np.int32)
    group[order] = np.select([_ONE_IN * one < history.nnz for one in (before, after)], [0, 2], 1)
    return csr_array((np.ones(items), group, np.arange(items + 1)), (items, 3))


def jensen_shannon(target: csr_array, given: csr_array) -> np.ndarray:
    """The divergence of each pair of rows, in bits."""
    middle, nats = (target + given) / 2, np.zeros(target.shape[0])
    for shares in (target, given):
        if shares.nnz:
            terms = rel_entr(shares.data, middle[entry_rows(shares), shares.indices])
            nats += with_values(shares, terms).sum(axis=1) / 2
    return _bounded(nats / np.log(2), target, given)


def _bounded(values: np.ndarray, target: csr_array, given: csr_array) -> np.ndarray:
    """A user with no target is left out, and a list with no distribution scores the worst."""
    return np.select(
        [row_sizes(target) == 0, row_sizes(given) == 0], [np.nan, 1], values.clip(0, 1)
    )
