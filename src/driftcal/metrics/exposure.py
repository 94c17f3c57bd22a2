"""Metrics of popularity bias, from how many lists hold each candidate item."""

import numpy as np


def list_counts(lists: np.ndarray, items: int) -> np.ndarray:
    return np.bincount(lists[lists >= 0], minlength=items)


def hamming(counts: np.ndarray, users: int, k: int) -> float:
    """1 − shared items / k, over all user pairs. An item in c lists is shared c(c−1)/2 times."""
    return 1 - float(counts @ (counts - 1)) / (users * (users - 1) * k) if users > 1 else np.nan


def evenness(counts: np.ndarray, users: int, k: int) -> float:
    items = len(counts)
    if items < 2 or not counts.any():
        return np.nan
    spread = int((2 * np.arange(1, items + 1) - items - 1) @ np.sort(counts))
    return 1 - spread / (int(counts.sum()) * (items - 1))


def gini(counts: np.ndarray, users: int, k: int) -> float:
    return 1 - evenness(counts, users, k)


def coverage(counts: np.ndarray, users: int, k: int) -> float:
    return np.count_nonzero(counts) / len(counts) if users else np.nan
