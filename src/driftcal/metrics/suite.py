"""The metrics of one study, applied together."""

from dataclasses import replace

import numpy as np

from driftcal.components import Unmet
from driftcal.config.studies import Study
from driftcal.errors import DriftcalError
from driftcal.metrics.base import Metric
from driftcal.metrics.registry import METRICS, USUAL
from driftcal.protocols.tasks.context import Context

#: The name under which NDCG on the validation rows is listed beside the test metrics.
VALID_NDCG = "valid_ndcg"


class MetricSuite:
    """A plain name is a metric at `top_k`, and one like ndcg@5 is that metric at a cut-off."""

    def __init__(self, study: Study, unmet: Unmet) -> None:
        usual = {name: METRICS.build(name, {}) for name in USUAL}
        self.study = study
        self.plain: dict[str, Metric] = {
            name: metric for name, metric in usual.items() if not set(metric.needs) & set(unmet)
        } | {name: METRICS.build(one.type, one.points[0]) for name, one in study.metrics.items()}
        self.cutoffs = {f"{name}@{k}": k for k in study.cutoffs for name in self.plain}
        self.metrics = self.plain | {name: self.plain[_plain(name)] for name in self.cutoffs}
        self.per_user = [name for name, metric in self.metrics.items() if metric.per_user]
        self.overall = [name for name, metric in self.metrics.items() if not metric.per_user]

    def __contains__(self, name: str) -> bool:
        return name in self.metrics or name == VALID_NDCG

    def __getitem__(self, name: str) -> Metric:
        return self.metrics["ndcg" if name == VALID_NDCG else name]

    def k(self, name: str) -> int:
        return self.cutoffs.get(name, self.study.top_k)

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        """The per-user metrics by the audience's users, from their lists."""
        values = np.empty((len(self.per_user), len(lists)))
        for row, name in zip(values, self.per_user, strict=True):
            k = self.k(name)
            measured = self[name].measure(lists[:, :k].copy(), replace(context, k=k))
            measured = np.asarray(measured, float)
            if measured.shape != row.shape or np.isinf(measured).any():
                raise DriftcalError(
                    f"the metric {name} must give a finite number or NaN for each of the "
                    f"{len(lists)} lists; it gave the shape {measured.shape}"
                )
            row[:] = measured
        return values

    def measure_all(self, lists: np.ndarray, items: int) -> dict[str, float]:
        cut = {k: lists[:, :k] for k in set(map(self.k, self.overall))}
        given = {k: (_exposure(one, items), len(one), int(one.shape[1])) for k, one in cut.items()}
        return {name: float(self[name].measure_all(*given[self.k(name)])) for name in self.overall}

    def label(self, name: str, k: object = None) -> str:
        label = self[name].label or _plain(name)
        if name in self.cutoffs and "{k}" not in label:
            label += "@{k}"
        label = label.replace("{k}", str(self.cutoffs.get(name) or k or self.study.top_k))
        return f"Validation {label}" if name == VALID_NDCG else label

    def in_sentence(self, name: str) -> str:
        label = self.label(name)
        return (
            label if label[:2].isupper() or self[name].is_eponym else label[0].lower() + label[1:]
        )

    def axis_label(self, name: str, k: object = None) -> str:
        unit = self[name].unit(self.study.calibration)
        return self.label(name, k) + (f" ({unit})" if unit else "")


def _plain(name: str) -> str:
    return name.partition("@")[0]


def _exposure(lists: np.ndarray, items: int) -> np.ndarray:
    counts = np.bincount(lists[lists >= 0], minlength=items)
    shown = np.sort(counts[counts > 0])
    return np.concatenate([np.zeros(items - len(shown), shown.dtype), shown])
