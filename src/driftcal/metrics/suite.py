"""The metrics of one study, applied together."""

from dataclasses import replace

import numpy as np

from driftcal.components import Unmet
from driftcal.config.studies import Study
from driftcal.errors import DriftcalError
from driftcal.metrics.base import BuiltInMetric, Metric
from driftcal.metrics.registry import METRICS, USUAL
from driftcal.protocols.tasks.context import Context

#: The name under which NDCG on the validation rows is listed beside the test metrics.
VALID_NDCG = "valid_ndcg"


class MetricSuite:
    """A study's metrics by name. `ndcg` is measured at `top_k`, and `ndcg@5` at a cut-off of 5."""

    def __init__(self, study: Study, unmet: Unmet) -> None:
        self.study = study
        #: The metrics at `top_k`.
        self.at_top_k = _metrics_of(study, unmet)
        #: Those, and then the same at each cut-off.
        self.metrics = dict(self.at_top_k)
        self._cutoff_by_name: dict[str, int] = {}
        for cutoff in study.cutoffs:
            for name, metric in self.at_top_k.items():
                self.metrics[f"{name}@{cutoff}"] = metric
                self._cutoff_by_name[f"{name}@{cutoff}"] = cutoff
        #: The names of those with a value for each user, and of those with one for all lists.
        self.per_user = [name for name, metric in self.metrics.items() if metric.per_user]
        self.overall = [name for name, metric in self.metrics.items() if not metric.per_user]

    def __contains__(self, name: str) -> bool:
        return name in self.metrics or name == VALID_NDCG

    def __getitem__(self, name: str) -> Metric:
        return self.metrics["ndcg" if name == VALID_NDCG else name]

    def k(self, name: str) -> int:
        """Return the length of the lists that the metric is measured on."""
        return self._cutoff_by_name.get(name, self.study.top_k)

    def sign(self, name: str) -> int:
        """Return the factor, 1 or -1, that makes higher values of the metric the better ones."""
        return -1 if self[name].lower_is_better else 1

    def measure(self, lists: np.ndarray, context: Context) -> np.ndarray:
        """Return the `per_user` metrics by users, from the lists of the task's audience."""
        values = np.empty((len(self.per_user), len(lists)))
        for row, name in enumerate(self.per_user):
            k = self.k(name)
            top_k = lists[:, :k].copy()  # A user's own metric may change what it is given.
            measured = np.asarray(self[name].measure(top_k, replace(context, k=k)), float)
            if measured.shape != (len(lists),) or np.isinf(measured).any():
                raise DriftcalError(
                    f"the metric {name} must give a finite number or NaN for each of the "
                    f"{len(lists)} lists; it gave the shape {measured.shape}"
                )
            values[row] = measured
        return values

    def measure_overall(self, lists: np.ndarray, items: int) -> dict[str, float]:
        """Return the `overall` metrics of lists that were chosen from so many items."""
        lengths = {self.k(name) for name in self.overall}
        exposure_by_k = {k: _sorted_exposure(lists[:, :k], items) for k in lengths}
        values = {}
        for name in self.overall:
            k = self.k(name)
            length = min(k, lists.shape[1])
            values[name] = float(self[name].measure_all(exposure_by_k[k], len(lists), length))
        return values

    def label(self, name: str, k: object = None) -> str:
        """Return the metric's name for people, such as 'NDCG@10'. `k` stands in for `top_k`."""
        metric = self[name]
        label = metric.label or name.partition("@")[0]
        if isinstance(metric, BuiltInMetric) and metric.qualifier:
            label += f" {metric.qualifier}"
        if name in self._cutoff_by_name:
            k = self._cutoff_by_name[name]
            if "{k}" not in label:
                label += "@{k}"
        label = label.replace("{k}", str(k or self.study.top_k))
        return f"Validation {label}" if name == VALID_NDCG else label

    def in_sentence(self, name: str) -> str:
        """Return the label as it stands in the middle of a sentence."""
        label = self.label(name)
        is_acronym = label[:2].isupper()
        if is_acronym or self[name].is_eponym:
            return label
        return label[0].lower() + label[1:]

    def axis_label(self, name: str, k: object = None) -> str:
        """Return the label with the metric's unit, if it has one."""
        label, unit = self.label(name, k), self[name].unit(self.study.calibration)
        return f"{label} ({unit})" if unit else label


def _metrics_of(study: Study, unmet: Unmet) -> dict[str, Metric]:
    """Return the usual metrics that the study's data allow, and then those that it asks for."""
    metrics = {}
    for name in USUAL:
        metric = METRICS.build(name, {})
        if not any(need in unmet for need in metric.needs):
            metrics[name] = metric
    for name, grid in study.metrics.items():
        metrics[name] = METRICS.build(grid.type, grid.points[0])
    return metrics


def _sorted_exposure(lists: np.ndarray, items: int) -> np.ndarray:
    """Return the number of lists that hold each item, in ascending order."""
    exposure = np.bincount(lists[lists >= 0], minlength=items)
    shown = np.sort(exposure[exposure > 0])  # In a large catalogue, these are few.
    return np.concatenate([np.zeros(items - len(shown), shown.dtype), shown])
