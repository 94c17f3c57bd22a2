"""Re-ranker types by name. They load on demand, as models do."""

from importlib import import_module
from typing import Any

from driftcal.errors import DriftcalError, suggest

RERANKERS = {
    "calibrated": "driftcal.rerankers.calibrated:Calibrated",
    "trending": "driftcal.rerankers.trending:Trending",
    "twra": "driftcal.rerankers.twra:TWRA",
}


def reranker_class(kind: str) -> Any:
    if kind not in RERANKERS:
        raise DriftcalError(f"unknown re-ranker type '{kind}'. {suggest(kind, RERANKERS)}")
    module, _, name = RERANKERS[kind].partition(":")
    return getattr(import_module(module), name)
