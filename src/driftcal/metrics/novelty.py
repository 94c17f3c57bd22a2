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
        surprise = context.cached("surprise", lambda: _surprise(context))
        lengths = (lists >= 0).sum(axis=1)
        return surprise[lists].sum(axis=1) / np.where(lengths > 0, lengths, np.nan)


def _surprise(context: Context) -> np.ndarray:
    """Each item's self-information, and a last zero that the padding reads."""
    users, items = context.shape
    item_degree = np.bincount(context.task.history.indices, minlength=items)
    return np.append(-np.log2((item_degree + 1) / (users + 1)), 0)
