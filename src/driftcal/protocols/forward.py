"""The `forward` protocol: train on the past, and test every history setting on one future."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.data.sample import Sample, places
from driftcal.protocols.task import History, Task
from driftcal.protocols.training import Training
from driftcal.seeds import derive

SMALLEST_WEIGHT = 1e-12


def period(fold: int, split: str) -> int:
    """Periods count back from 0, the newest. A fold's validation period is the next fold's test."""
    return fold - (split == "test")


def training(sample: Sample, history: History, seed: int = 0) -> Training:
    assert sample.window is not None and sample.time is not None
    rows: slice | np.ndarray = slice(None)
    weights = None
    if history.kind == "window":
        rows = np.flatnonzero(sample.window <= history.length)
    elif history.length:
        weights = np.maximum(0.5 ** ((sample.window - 1) / history.length), SMALLEST_WEIGHT)
    matrix = from_sorted(sample.user[rows], sample.item[rows], sample.shape, weights)
    return Training(matrix, seed, times=sample.time[rows])


def is_relevant(sample: Sample, repeats: str) -> np.ndarray:
    """Which pairs of the future are candidates and, unless repeats are allowed, new to the user."""
    assert sample.future_user is not None
    item = places(sample.item_codes, sample.dataset_items)[sample.future_item]
    if repeats == "allow" or len(sample.user) == 0:
        return item >= 0
    known = sample.user.astype(np.int64) * sample.shape[1] + sample.item
    wanted = sample.future_user.astype(np.int64) * sample.shape[1] + item
    return (item >= 0) & (known[np.searchsorted(known, wanted).clip(max=len(known) - 1)] != wanted)


def task(sample: Sample, history: History, seed: int, period: int, repeats: str) -> Task:
    assert sample.future_user is not None and sample.future_item is not None
    fitted = training(sample, history, derive(seed, period, history.name, "model"))
    known = (
        fitted.matrix
        if history.kind == "all"
        else from_sorted(sample.user, sample.item, sample.shape)
    )
    hit = is_relevant(sample, repeats)
    item = places(sample.item_codes, sample.dataset_items)[sample.future_item[hit]]
    return Task(
        training=fitted,
        seen=csr_array(sample.shape) if repeats == "allow" else known,
        relevant=from_sorted(sample.future_user[hit], item, sample.shape),
        consumed=from_sorted(
            sample.future_user, sample.future_item, (sample.shape[0], sample.dataset_items)
        ),
        history=known,
        audience=np.unique(sample.future_user[hit]),
        recent=np.bincount(sample.item[sample.window == 1], minlength=sample.shape[1]),
    )
