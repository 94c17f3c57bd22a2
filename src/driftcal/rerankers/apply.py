"""One pass over a model's scores that yields its plain lists and all re-ranked ones."""

import logging
from typing import Any

import numpy as np

from driftcal.config.base import parse
from driftcal.rerankers.base import Context, Plain, Variant
from driftcal.rerankers.registry import reranker_class
from driftcal.scoring import LARGE_CELLS, Scorer

log = logging.getLogger(__name__)

#: By label, a re-ranker's `type` and `options`.
Sweeps = dict[str, dict[str, Any]]


def _resolved(sweeps: Sweeps) -> list[tuple[str, Any, Any]]:
    kinds = {label: reranker_class(sweeps[label]["type"]) for label in sorted(sweeps)}
    rest = [
        (label, kind, parse(kind.Options, sweeps[label]["options"]))
        for label, kind in kinds.items()
    ]
    return [("none", Plain, None), *rest]


def variants(sweeps: Sweeps) -> list[Variant]:
    return [
        Variant(label, *setting)
        for label, kind, options in _resolved(sweeps)
        for setting in kind.settings(options)
    ]


def all_lists(scorer: Scorer, sweeps: Sweeps, context: Context) -> np.ndarray:
    """Variants by users by k, in the order of `variants`."""
    rerankers = [kind(options, context) for _, kind, options in _resolved(sweeps)]
    for users, scores in scorer.blocks(cells=LARGE_CELLS):
        for reranker in rerankers:
            reranker.take(users, scores)
        log.debug("scored %d of %d users", users[-1] + 1, scorer.shape[0])
    return np.concatenate([reranker.finish() for reranker in rerankers])
