from driftcal.components import Registry

#: Every study reports those of these that its data allow, in this order.
USUAL = {
    "ndcg": "driftcal.metrics.accuracy:NDCG",
    "recall": "driftcal.metrics.accuracy:Recall",
    "precision": "driftcal.metrics.accuracy:Precision",
    "miscalibration": "driftcal.metrics.calibration:Miscalibration",
    "novelty": "driftcal.metrics.novelty:Novelty",
    "hamming": "driftcal.metrics.exposure:Hamming",
    "evenness": "driftcal.metrics.exposure:Evenness",
    "gini": "driftcal.metrics.exposure:Gini",
    "coverage": "driftcal.metrics.exposure:Coverage",
}
METRICS = Registry("metric", USUAL, methods=("measure", "per_user"))
