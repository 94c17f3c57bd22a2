"""The ranker's training set: examples at earlier cut-offs, labelled by the period after each."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from driftcal.compute.array_cache import fingerprint
from driftcal.compute.arrays import extended
from driftcal.compute.sparse import row_sizes
from driftcal.models.blend.cutoff import Cutoff
from driftcal.models.blend.features import BLOCK_USERS, Examples
from driftcal.models.blend.intervals import IntervalExamples
from driftcal.models.blend.labels import Consumed, Labelled, chosen_examples, labelled
from driftcal.protocols.tasks.past import Past

log = logging.getLogger(__name__)

#: The weight of an example from each of the last periods, the newest first.
PERIOD_WEIGHTS = (1, 0.6, 0.36)
#: With a target, the other events label examples too. Together they weigh at most as much as so
#: many examples of the target. So they guide a fit that has few of those, and hardly move another.
OTHER_EVENTS_WEIGHT = 100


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


def _label_periods(cutoff: Cutoff, signal_sets: list[frozenset[str]]) -> list[list[Labelled]]:
    """Return, for each set of signals, the labelled examples of all periods from the oldest on."""
    parts_by_set: list[list[Labelled]] = [[] for _ in signal_sets]
    period_count = len(PERIOD_WEIGHTS)
    label_period = _label_intervals if cutoff.scope.interval else _label_whole_period
    for periods_back in range(period_count, 0, -1):
        earlier, weight = cutoff.earlier(periods_back), PERIOD_WEIGHTS[periods_back - 1]
        if len(earlier.past.user) > 0:
            up_to_end = cutoff.past.earlier(periods_back - 1)
            for signal_names, parts in zip(signal_sets, parts_by_set, strict=True):
                parts += label_period(earlier, up_to_end, signal_names, weight)
        log.debug("read period %d of %d", period_count - periods_back + 1, period_count)
    return parts_by_set


def _label_intervals(
    cutoff: Cutoff, past: Past, signal_names: frozenset[str], weight: float
) -> Iterator[Labelled]:
    return IntervalExamples(cutoff, past).examples(signal_names, weight)


def _label_whole_period(
    cutoff: Cutoff, past: Past, signal_names: frozenset[str], weight: float
) -> Iterator[Labelled]:
    """Yield the examples at the cut-off, labelled by the last period of `past`."""
    rows, builder = past.rows(past.window <= past.horizon), cutoff.feature_builder
    user, item = cutoff.user_places(rows.user), cutoff.item_places(rows.item)
    is_known = (user >= 0) & (item >= 0)
    consumed = Consumed.of(user[is_known], item[is_known], rows.is_target[is_known], builder.masked)
    users = chosen_examples(*(np.flatnonzero(row_sizes(pairs)) for pairs in consumed))

    def unweighted() -> list[Labelled]:
        blocks = np.split(users, range(BLOCK_USERS, len(users), BLOCK_USERS))
        parts = (labelled(builder, block, 1, consumed, signal_names) for block in blocks)
        return [part for part in parts if part]

    # The next fold learns from the same examples at another weight. An ablation's are not kept.
    if len(signal_names) == len(builder.signals):
        parts = builder.cached(fingerprint(user, item, rows.is_target), unweighted)
    else:
        parts = unweighted()
    for part in parts:
        yield Labelled(part.examples, part.target * weight, part.other * weight)


def _concatenate(parts: list[Labelled]) -> TrainingSet | None:
    if not parts:
        return None
    examples = Examples(
        features=_join_padded([part.examples.features for part in parts]),
        user_features=np.concatenate([part.examples.user_features for part in parts]),
        is_candidate=_join_padded([part.examples.is_candidate for part in parts]),
    )
    labels = _join_padded([part.target for part in parts])
    other = _join_padded([part.other for part in parts])
    if other.any():
        labels += other * min(1, OTHER_EVENTS_WEIGHT / other.sum())
    return TrainingSet(examples, labels)


def _join_padded(arrays: list[np.ndarray]) -> np.ndarray:
    """Join arrays whose last axis is the candidates. An early cut-off may have had fewer items."""
    width = max(array.shape[-1] for array in arrays)
    return np.concatenate([extended(array, width, 0) for array in arrays])
