"""The built-in metrics, by their names in a config and in the tables."""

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
#: A study reports these if its key `metrics` names them.
_ON_REQUEST = {
    "hit_rate": "driftcal.metrics.accuracy:HitRate",
    "mrr": "driftcal.metrics.accuracy:ReciprocalRank",
    "map": "driftcal.metrics.accuracy:AveragePrecision",
    "hellinger": "driftcal.metrics.distances:Hellinger",
    "jensen_shannon": "driftcal.metrics.distances:JensenShannon",
    "popularity_miscalibration": "driftcal.metrics.distances:PopularityMiscalibration",
}
METRICS = Registry("metric", USUAL | _ON_REQUEST, methods=("measure", "per_user"))
