"""Metrics of popularity bias, from how many lists hold each candidate item."""

import numpy as np

from driftcal.metrics.base import BuiltInMetric


class Hamming(BuiltInMetric):
    """The mean over all pairs of users of 1 − shared items / k."""

    meaning = "how much two users' lists differ, from 0 to 1"
    label = "Hamming distance"
    is_eponym = True
    cites = ("zhou2010",)
    per_user = False

    def measure_all(self, exposure: np.ndarray, users: int, k: int) -> float:
        if users < 2:
            return np.nan
        # An item in c lists is shared by c · (c − 1) ordered pairs of users.
        shared_items = float(exposure @ (exposure - 1))
        pairs = users * (users - 1)
        return 1 - shared_items / (pairs * k)


class Evenness(BuiltInMetric):
    meaning = "how evenly items are shown, from 0 for a few hits to 1 for all equally"
    label = "Evenness"
    cites = ("dong2019",)
    paper_text = "For {name} we took one minus the Gini coefficient of the items' counts in lists."
    per_user = False

    def measure_all(self, exposure: np.ndarray, users: int, k: int) -> float:
        items = len(exposure)
        if items < 2 or not exposure.any():
            return np.nan
        ranks = np.arange(1, items + 1)
        gini = int((2 * ranks - items - 1) @ exposure) / (int(exposure.sum()) * (items - 1))
        return 1 - gini


class Gini(Evenness):
    meaning = "1 less evenness"
    label = "Gini"
    paper_text = (
        "For {name} we took the coefficient of the items' counts in lists, where 0 is even."
    )
    is_eponym = True
    lower_is_better = True
    summary_place = None

    def measure_all(self, exposure: np.ndarray, users: int, k: int) -> float:
        return 1 - super().measure_all(exposure, users, k)


class Coverage(BuiltInMetric):
    meaning = "the share of items that are in some list"
    label = "Coverage"
    per_user = False

    def measure_all(self, exposure: np.ndarray, users: int, k: int) -> float:
        return np.count_nonzero(exposure) / len(exposure) if users else np.nan
