"""The built-in re-rankers, by their names in a config."""

from driftcal.components import Registry

RERANKERS = Registry(
    "re-ranker",
    {
        "balanced": "driftcal.rerankers.balanced.reranker:Balanced",
        "calibrated": "driftcal.rerankers.calibrated:Calibrated",
        "trending": "driftcal.rerankers.trending:Trending",
        "twra": "driftcal.rerankers.twra:TWRA",
    },
    methods=("rerank", "sweep"),
)
