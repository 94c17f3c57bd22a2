"""The reported settings of a model's re-rankers, and their lists from one pass over its scores."""

import logging
import re
from itertools import groupby
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from driftcal.config.grids import RerankerSweep
from driftcal.rerankers.base import Plain, Reranker, Sweep
from driftcal.rerankers.registry import RERANKERS
from driftcal.tasks.context import Context
from driftcal.tasks.scoring import LARGE_CELLS, Scorer

log = logging.getLogger(__name__)

_COLUMNS: dict[str, type] = {"weight": Real, "profile": str}


class Variant(NamedTuple):
    """One setting of a re-ranker, as the tables name it."""

    reranker: str = "none"
    weight: float | None = None
    profile: str | None = None


PLAIN = Variant()


class Reranking(NamedTuple):
    variant: Variant
    #: The re-ranker's label in the config, and its settings here.
    label: str
    settings: dict[str, Any]
    reranker: Reranker


def rerankings(sweeps: dict[str, RerankerSweep]) -> list[Reranking]:
    """The plain model, and then every setting of each re-ranker."""
    found = [Reranking(PLAIN, "none", {}, Plain())]
    for label, sweep in sweeps.items():
        columns = {
            key
            for key, kind in _COLUMNS.items()
            if all(isinstance(value, kind) for value in sweep.axes.get(key, [None]))
        }
        varied = [key for key in sorted(set(sweep.axes) - columns) if len(sweep.axes[key]) > 1]
        for point in sweep.points:
            name = ".".join([label, *(f"{key}-{_spelled(point[key])}" for key in varied)])
            variant = Variant(name, **{key: point[key] for key in columns})
            found.append(Reranking(variant, label, point, RERANKERS.build(sweep.type, point)))
    return found


def _spelled(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else re.sub(r"[^\w.-]+", "_", str(value))


def swept(scorer: Scorer, settings: list[Reranking], context: Context) -> list[Sweep]:
    """A sweep for each re-ranker, once it has seen every user's scores."""
    groups = [[one.reranker for one in group] for _, group in groupby(settings, lambda s: s.label)]
    sweeps = [group[0].sweep(group, context) for group in groups]
    for sweep in sweeps:
        sweep.prepare(scorer)
    reads_all = any(one.reranker.reads_all for one in settings)
    for block in scorer.blocks(cells=LARGE_CELLS, reads_all=reads_all):
        for sweep in sweeps:
            sweep.take(block)
        log.debug("scored %d of %d users", block.users[-1] + 1, scorer.shape[0])
    return sweeps


def all_lists(scorer: Scorer, settings: list[Reranking], context: Context) -> np.ndarray:
    """Settings by users by k."""
    return np.concatenate([sweep.finish() for sweep in swept(scorer, settings, context)])
