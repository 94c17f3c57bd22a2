"""P3 with TWRA at 11 weights on ML-1M, beside a dense version."""

import multiprocessing
import resource
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import driftcal
from benchmarks.common import dataset, fastest, speed_table, tested
from driftcal.config.grids import RerankerGrid
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.scoring import Scorer
from driftcal.rerankers.lists import all_lists
from driftcal.rerankers.rerankings import rerankings

_WEIGHTS, _K = [tenth / 10 for tenth in range(11)], 20


class _Run(NamedTuple):
    seconds: float
    peak_gb: float
    #: At the weight 0.3.
    precision: float


def _ours(split: Any) -> np.ndarray:
    scorer = Scorer(ModelSpec("p3", {}).fit(split.test.training), split.test)
    settings = rerankings({"twra": RerankerGrid(type="twra", weight=_WEIGHTS)})
    return all_lists(scorer, settings, split.context)[1:]


def _dense(split: Any) -> np.ndarray:
    from scipy.stats import rankdata

    links = split.test.training.matrix.toarray()
    leave = links / links.sum(axis=1, keepdims=True).clip(1)
    scores = leave @ ((links / links.sum(axis=0).clip(1)).T @ leave)
    is_seen = links > 0
    scores[is_seen] = -np.inf
    forward, backward = rankdata(-scores, axis=1), rankdata(-scores, axis=0)
    lists = []
    for weight in _WEIGHTS:
        aggregate = (1 - weight) * forward + weight * backward
        aggregate[is_seen] = np.inf
        lists.append(np.argpartition(aggregate, _K, axis=1)[:, :_K].copy())
    return np.array(lists)


def _measured(data: Path, method: Any) -> _Run:
    whole = driftcal.cut(driftcal.load(**dataset(data, "ml-1m")))
    split = driftcal.split(whole, "random", top_k=_K)
    seconds, lists = fastest(lambda: method(split))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return _Run(seconds, peak, tested(split, lists[_WEIGHTS.index(0.3)]))


def _in_own_process(data: Path, method: Any) -> _Run:
    """Return what `_measured` does, with a peak of memory that no other work has raised."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(_measured, (data, method))


def against_dense(data: Path) -> str:
    ours, dense = (_in_own_process(data, method) for method in (_ours, _dense))
    row = [
        "`twra`",
        "P3 with 11 weights of TWRA, on MovieLens 1M",
        f"{ours.seconds:.2f} s",
        f"Dense NumPy, {dense.seconds:.2f} s",
        f"{dense.seconds / ours.seconds:.1f}",
        f"Precision@20 {ours.precision:.4f}, {dense.precision:.4f}",
    ]
    memory = (
        f"Peak memory: {ours.peak_gb:.2f} GB, and {dense.peak_gb:.2f} GB for the dense version."
    )
    return f"{speed_table([row])}\n\n{memory}"
