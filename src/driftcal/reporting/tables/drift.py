"""Drift: how well a profile of each length predicts the next period's categories."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import entry_rows, row_sizes, with_values
from driftcal.config.studies import Calibration
from driftcal.metrics.calibration import divergence, profiles
from driftcal.protocols.tasks.task import Task
from driftcal.stats.statistics import over_users


def drift(
    task: Task, item_codes: np.ndarray, categories: csr_array, settings: Calibration
) -> dict[str, Any]:
    """The miscalibration of the task's training history, as if it were the list.

    A user with no profile in that history gets everyone's, so that all lengths are judged on the
    same users.
    """
    target = profiles(task.consumed[task.audience], categories)
    own = profiles(task.training.matrix[task.audience], categories[item_codes])
    common = profiles(csr_array(task.training.item_degree[None]), categories[item_codes])
    is_empty = row_sizes(own) == 0
    # Only the target's categories count, so everyone's profile is not copied whole for each user.
    shares = common.toarray()[0, target.indices] * is_empty[entry_rows(target)]
    offered = own + with_values(target, shares)
    estimate = over_users([divergence(target, offered, settings)])[0]
    return estimate._asdict() | {"empty_share": float(is_empty.mean()) if len(is_empty) else None}
