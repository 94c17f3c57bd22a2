"""The metrics of one study, applied together."""

import numpy as np

from driftcal.components import Unmet
from driftcal.config.studies import Study
from driftcal.errors import DriftcalError
from driftcal.metrics.base import Metric
from driftcal.metrics.registry import METRICS, USUAL
from driftcal.tasks.context import Context

#: The name under which NDCG on the validation rows is listed beside the test metrics.
VALID_NDCG = "valid_ndcg"


class Suite:
    def __init__(self, study: Study, unmet: Unmet) -> None:
        usual = {name: METRICS.build(name, {}) for name in USUAL}
        self.study = study
        self.metrics: dict[str, Metric] = {
            name: metric for name, metric in usual.items() if not set(metric.needs) & set(unmet)
        } | {name: METRICS.build(one.type, one.points[0]) for name, one in study.metrics.items()}
        self.per_user = [name for name, metric in self.metrics.items() if metric.per_user]
        self.overall = [name for name, metric in self.metrics.items() if not metric.per_user]

    def __contains__(self, name: str) -> bool:
        return name in self.metrics or name == VALID_NDCG

    def __getitem__(self, name: str) -> Metric:
        return self.metrics["ndcg" if name == VALID_NDCG else name]

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        """The per-user metrics by the audience's users, from their lists."""
        values = np.empty((len(self.per_user), len(lists)))
        for row, name in zip(values, self.per_user, strict=True):
            measured = np.asarray(self[name].measure(lists.copy(), context), float)
            if measured.shape != row.shape or np.isinf(measured).any():
                raise DriftcalError(
                    f"the metric {name} must give a finite number or NaN for each of the "
                    f"{len(lists)} lists; it gave the shape {measured.shape}"
                )
            row[:] = measured
        return values

    def measure_all(self, lists: np.ndarray, items: int) -> dict[str, float]:
        counts = np.bincount(lists[lists >= 0], minlength=items)
        shown = np.sort(counts[counts > 0])
        exposure = np.concatenate([np.zeros(items - len(shown), shown.dtype), shown])
        return {
            name: float(self[name].measure_all(exposure, *lists.shape)) for name in self.overall
        }

    def label(self, name: str, k: object = None) -> str:
        label = self[name].label.replace("{k}", str(k or self.study.top_k)) or name
        return f"Validation {label}" if name == VALID_NDCG else label

    def in_sentence(self, name: str) -> str:
        label = self.label(name)
        return label if label[:2].isupper() else label[0].lower() + label[1:]

    def axis_label(self, name: str, k: object = None) -> str:
        unit = self[name].unit(self.study.calibration)
        return self.label(name, k) + (f" ({unit})" if unit else "")
