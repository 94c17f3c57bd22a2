from driftcal.components import Registry

RERANKERS = Registry(
    "re-ranker",
    {
        "calibrated": "driftcal.rerankers.calibrated:Calibrated",
        "trending": "driftcal.rerankers.trending:Trending",
        "twra": "driftcal.rerankers.twra:TWRA",
    },
    methods=("rerank", "sweep"),
)
