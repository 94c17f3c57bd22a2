"""drift.csv: how well the categories of each history predict those of the test period."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import entry_rows, row_sizes, with_values
from driftcal.config.studies import Calibration
from driftcal.metrics.calibration import divergence, profiles
from driftcal.protocols.tasks.task import Task
from driftcal.stats.intervals import estimates_over_users


def drift_row(
    task: Task, item_codes: np.ndarray, categories: csr_array, calibration: Calibration
) -> dict[str, Any]:
    """Return the miscalibration of the users' training rows, as if those were their lists.

    A user with no profile in that history gets everyone's, so that all lengths are judged on the
    same users. `empty_share` is the share of such users.
    """
    item_categories = categories[item_codes]
    target = profiles(task.calibration_items[task.audience], categories)
    past = profiles(task.training.matrix[task.audience], item_categories)
    [everyones] = profiles(csr_array(task.training.item_degree[None]), item_categories).toarray()
    is_empty = row_sizes(past) == 0
    # Only the target's categories count, so everyone's profile is not copied whole for each user.
    fallback_shares = np.where(is_empty[entry_rows(target)], everyones[target.indices], 0)
    predicted = past + with_values(target, fallback_shares)
    [estimate] = estimates_over_users([divergence(target, predicted, calibration)])
    empty_share = float(is_empty.mean()) if len(is_empty) else None
    return estimate._asdict() | {"empty_share": empty_share}
