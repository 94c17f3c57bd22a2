"""The two protocols that hold out random rows: Lin's `in_window` and Dong's `random`."""

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.data.sample import Sample
from driftcal.protocols.task import History, Task
from driftcal.protocols.training import Training
from driftcal.seeds import derive

PARTS = TRAIN, VALIDATION, TEST = range(3)
PART_NAMES = ("train", "validation", "test")


def split(protocol: str, sample: Sample, history: History, seed: int) -> np.ndarray:
    """Each row's part."""
    random = np.random.default_rng(derive(seed, history.name, "split"))
    return (_per_user if protocol == "in_window" else _global)(sample, random)


def _per_user(sample: Sample, random: np.random.Generator) -> np.ndarray:
    """8:1:1 a user. Under ten rows, test and then validation get one while training keeps one."""
    rows = len(sample.user)
    counts = np.bincount(sample.user, minlength=sample.shape[0])
    tested = np.maximum(counts // 10, counts >= 2)[sample.user]
    validated = np.maximum(counts // 10, counts >= 3)[sample.user]
    lots = sample.user.astype(np.int64) << 32 | random.integers(0, 1 << 32, rows)
    place = np.empty(rows, np.int64)
    place[np.argsort(lots, kind="stable")] = (
        np.arange(rows) - (counts.cumsum() - counts)[sample.user]
    )
    return np.select(
        [place < tested, place < tested + validated], [TEST, VALIDATION], TRAIN
    ).astype(np.int8)


def _global(sample: Sample, random: np.random.Generator) -> np.ndarray:
    """A tenth of all links for the test, and a tenth of the rest for tuning."""
    rows = len(sample.user)
    tested = rows // 10
    validated = (rows - tested) // 10
    parts = np.repeat([TEST, VALIDATION, TRAIN], [tested, validated, rows - tested - validated])
    return random.permutation(parts.astype(np.int8))


def whole_profiles(sample: Sample) -> csr_array:
    shape = sample.shape[0], sample.dataset_items
    return from_sorted(sample.user, sample.item_codes[sample.item], shape)


def task(protocol: str, sample: Sample, history: History, seed: int, is_test: bool) -> Task:
    """`in_window` tests the model that it validated. `random` refits it on all of the 90%."""
    part = split(protocol, sample, history, seed)

    def matrix(rows: np.ndarray) -> csr_array:
        return from_sorted(sample.user[rows], sample.item[rows], sample.shape)

    refits = is_test and protocol == "random"
    rows = part != TEST if refits else part == TRAIN
    training = Training(
        matrix(rows),
        derive(seed, history.name, "refit" if refits else "model"),
        times=None if sample.time is None else sample.time[rows],
    )
    return Task(
        training=training,
        seen=matrix(part != TEST) if is_test else training.matrix,
        relevant=matrix(part == (TEST if is_test else VALIDATION)),
        consumed=whole_profiles(sample),
        history=training.matrix,
        audience=np.arange(sample.shape[0]),
        precision_over_all=protocol == "random",
    )
