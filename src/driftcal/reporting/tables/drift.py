"""drift.csv: how well the categories of each history predict those of the test period."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import entry_rows, row_sizes, with_values
from driftcal.config.studies import Calibration
from driftcal.metrics.calibration import divergence, profiles
from driftcal.protocols.histories.base import History
from driftcal.protocols.tasks.task import Task
from driftcal.stats.intervals import estimates_over_users


class Drift(NamedTuple):
    """The miscalibration of each user's training rows, as if those were their list."""

    divergences: np.ndarray
    #: The share of users with no profile in that history, or None if there are no users.
    empty_share: float | None


def drift_rows(by_history: dict[History, Drift]) -> list[dict[str, Any]]:
    # One call for all histories lets them share the bootstrap's resamples.
    estimates = estimates_over_users(drift.divergences for drift in by_history.values())
    return [
        history.columns | estimate._asdict() | {"empty_share": drift.empty_share}
        for (history, drift), estimate in zip(by_history.items(), estimates, strict=True)
    ]


def drift_of(
    task: Task, item_codes: np.ndarray, categories: csr_array, calibration: Calibration
) -> Drift:
    """Return the drift of the task's history.

    A user with no profile in that history gets everyone's, so that all lengths are judged on the
    same users.
    """
    item_categories = categories[item_codes]
    target = profiles(task.calibration_items[task.audience], categories)
    past = profiles(task.training.matrix[task.audience], item_categories)
    [everyones] = profiles(csr_array(task.training.item_degree[None]), item_categories).toarray()
    is_empty = row_sizes(past) == 0
    # Only the target's categories count, so everyone's profile is not copied whole for each user.
    fallback_shares = np.where(is_empty[entry_rows(target)], everyones[target.indices], 0)
    predicted = past + with_values(target, fallback_shares)
    empty_share = float(is_empty.mean()) if len(is_empty) else None
    return Drift(divergence(target, predicted, calibration), empty_share)
