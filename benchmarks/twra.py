"""P3 with TWRA at 11 weights on ML-1M, beside a dense version."""

import multiprocessing
import resource
from pathlib import Path
from typing import Any

import numpy as np

import driftcal
from benchmarks.common import dataset, fastest, table, tested
from driftcal.config.grids import RerankerGrid
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.scoring import Scorer
from driftcal.rerankers.lists import all_lists
from driftcal.rerankers.rerankings import rerankings

_WEIGHTS, _K = [tenth / 10 for tenth in range(11)], 20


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


def _measured(data: Path, method: Any) -> tuple[float, float, float]:
    whole = driftcal.cut(driftcal.load(**dataset(data, "ml-1m")))
    split = driftcal.split(whole, "random", top_k=_K)
    seconds, lists = fastest(lambda: method(split))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return seconds, peak, tested(split, lists[_WEIGHTS.index(0.3)])


def against_dense(data: Path) -> str:
    runs = {}
    for name, method in (("driftcal", _ours), ("Dense baseline", _dense)):
        # A process of its own, so that its peak memory is its own.
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            runs[name] = pool.apply(_measured, (data, method))
    rows = [
        [
            name,
            f"{seconds:.2f}",
            f"{seconds / runs['driftcal'][0]:.1f}×",
            f"{peak:.2f}",
            f"{precision:.4f}",
        ]
        for name, (seconds, peak, precision) in runs.items()
    ]
    return table(["", "Seconds", "Ratio", "Peak memory, GB", "Precision@20 at weight 0.3"], rows)
