"""Novelty: how few users have had a list's items."""

import numpy as np

from driftcal.config.studies import Calibration
from driftcal.metrics.base import BuiltInMetric
from driftcal.protocols.tasks.context import Context


class Novelty(BuiltInMetric):
    meaning = "how little known a list's items are"
    label = "Novelty"
    summary_place = 1

    def unit(self, calibration: Calibration) -> str:
        return "bits"

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        bits = context.cached("self-information", lambda: _self_information(context))
        lengths = (lists >= 0).sum(axis=1)
        return bits[lists].sum(axis=1) / np.where(lengths > 0, lengths, np.nan)


def _self_information(context: Context) -> np.ndarray:
    """Return −log₂ of each item's smoothed share of users, and a last 0 that NO_ITEM reads."""
    users, items = context.shape
    item_degree = np.bincount(context.task.history.indices, minlength=items)
    return np.append(-np.log2((item_degree + 1) / (users + 1)), 0)
