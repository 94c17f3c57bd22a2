"""The ranker's training set: examples at earlier cut-offs, labelled by the period after each."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.arrays import extended
from driftcal.compute.sparse import row_sizes
from driftcal.compute.subsets import evenly_spaced
from driftcal.metrics.accuracy import hits
from driftcal.models.blend.cutoff import Cutoff
from driftcal.models.blend.features import Examples
from driftcal.protocols.tasks.past import Past

log = logging.getLogger(__name__)

#: The weight of an example from each of the last periods, the newest first.
PERIOD_WEIGHTS = (1, 0.6, 0.36)
MAX_USERS_PER_PERIOD = 1500


class TrainingSet(NamedTuple):
    examples: Examples
    #: Users by candidates: the example's weight, split evenly among what the user consumed.
    labels: np.ndarray


def training_sets(
    cutoff: Cutoff, signal_sets: list[frozenset[str]]
) -> Iterator[TrainingSet | None]:
    """Yield the training set for each set of signal names, or None if it would be empty.

    It takes several sets at once, so that the signals of each period are built only once.
    """
    periods_by_set = _label_periods(cutoff, signal_sets)
    while periods_by_set:
        # Popping frees the periods' arrays as soon as they have been joined.
        yield _concatenate(periods_by_set.pop(0))


def _label_periods(cutoff: Cutoff, signal_sets: list[frozenset[str]]) -> list[list[TrainingSet]]:
    """Return, for each set of signals, the labelled examples of each period from the oldest on."""
    periods_by_set: list[list[TrainingSet]] = [[] for _ in signal_sets]
    period_count = len(PERIOD_WEIGHTS)
    for periods_back in range(period_count, 0, -1):
        earlier = cutoff.earlier(periods_back)
        if len(earlier.past.user) > 0:
            consumed = _consumed(earlier, _rows_of_period(cutoff.past, periods_back))
            weight = PERIOD_WEIGHTS[periods_back - 1]
            for signal_names, periods in zip(signal_sets, periods_by_set, strict=True):
                if period := _label_period(earlier, consumed, signal_names, weight):
                    periods.append(period)
        log.debug("read period %d of %d", period_count - periods_back + 1, period_count)
    return periods_by_set


def _rows_of_period(past: Past, periods_back: int) -> Past:
    """Return the rows of one period, where 1 is the last before the cut-off."""
    oldest_window = periods_back * past.horizon
    return past.rows((past.window > oldest_window - past.horizon) & (past.window <= oldest_window))


def _consumed(cutoff: Cutoff, next_period: Past) -> csr_array:
    """Return the cut-off's users by its items: what was consumed next, and is not masked."""
    user, item = cutoff.user_places(next_period.user), cutoff.item_places(next_period.item)
    is_known = (user >= 0) & (item >= 0)
    masked = cutoff.feature_builder.masked
    entries = np.ones(is_known.sum(), bool), (user[is_known], item[is_known])
    return csr_array(entries, masked.shape) > masked


def _label_period(
    cutoff: Cutoff, consumed: csr_array, signal_names: frozenset[str], weight: float
) -> TrainingSet | None:
    """Return the examples of the users who consumed any of their candidates, if there are any."""
    users = evenly_spaced(np.flatnonzero(row_sizes(consumed)), MAX_USERS_PER_PERIOD)
    if len(users) == 0:
        return None
    candidates = cutoff.feature_builder.candidates(users, signal_names)
    examples = cutoff.feature_builder.examples(candidates)
    is_hit = hits(candidates.items, users, consumed)
    has_hit = is_hit.any(axis=1)
    if not has_hit.any():
        return None
    is_hit = is_hit[has_hit]
    shares = (is_hit / is_hit.sum(axis=1, keepdims=True)).astype(np.float32)
    examples = Examples(*(array[has_hit] for array in examples))
    return TrainingSet(examples, shares * np.float32(weight))


def _concatenate(periods: list[TrainingSet]) -> TrainingSet | None:
    if not periods:
        return None
    examples = Examples(
        features=_join_padded([period.examples.features for period in periods]),
        user_features=np.concatenate([period.examples.user_features for period in periods]),
        is_candidate=_join_padded([period.examples.is_candidate for period in periods]),
    )
    return TrainingSet(examples, _join_padded([period.labels for period in periods]))


def _join_padded(arrays: list[np.ndarray]) -> np.ndarray:
    """Join arrays whose last axis is the candidates. An early cut-off may have had fewer items."""
    width = max(array.shape[-1] for array in arrays)
    return np.concatenate([extended(array, width, 0) for array in arrays])
