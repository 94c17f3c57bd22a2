"""The periods that a choice rests on, as one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.models.base import Ablation
from driftcal.stats.statistics import mean, pooled


@dataclass
class Evidence:
    """Periods weigh equally, and a user's periods are one cluster."""

    periods: Sequence[SplitResults]
    segment: str = "all"

    def __post_init__(self) -> None:
        own, *older = self.periods
        self.metrics, self.settings = own.metrics, own.deployable
        # Settings can be compared only on the periods that all of them have.
        self.periods = [own, *(one for one in older if all(s in one for s in self.settings))]

    def per_user(self, setting: Setting, metric: str) -> np.ndarray:
        return pooled([one.of_everyone(setting, metric, self.segment) for one in self.periods])

    def mean(self, setting: Setting, metric: str) -> float:
        means = [mean(one.series(setting, metric, self.segment)) for one in self.periods]
        return mean(np.array(means))

    def ablated(self, setting: Setting, ablation: Ablation) -> tuple[np.ndarray, np.ndarray]:
        """Each user's NDCG as it is and without something, on the periods that have both."""
        periods = [one for one in self.periods if ablation in one.ablations(setting)]
        whole = pooled([one.of_everyone(setting, "ndcg") for one in periods])
        return whole, pooled([one.ablations(setting)[ablation] for one in periods])
