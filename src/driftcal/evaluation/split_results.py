"""Every setting's results on one fold and split, side by side for the same users."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from driftcal.evaluation import segments
from driftcal.evaluation.trial_result import TrialResult
from driftcal.metrics.suite import MetricSuite
from driftcal.models.base import Ablation
from driftcal.protocols.histories.base import History
from driftcal.protocols.histories.outside import OUTSIDE
from driftcal.rerankers.variants import PLAIN, Variant


class Setting(NamedTuple):
    model: str
    history: History
    variant: Variant

    @property
    def is_plain(self) -> bool:
        return self.variant == PLAIN

    @property
    def is_outside(self) -> bool:
        """Whether it stands for lists that another system made."""
        return self.history == OUTSIDE

    @property
    def columns(self) -> dict[str, Any]:
        return {"model": self.model, **self.history.columns, **self.variant._asdict()}


@dataclass
class SplitResults:
    metrics: MetricSuite
    #: Each kind of segment's third for each of the dataset's users.
    thirds: np.ndarray
    settings: list[Setting] = field(default_factory=list)
    _users: dict[Setting, np.ndarray] = field(default_factory=dict)
    _values: dict[Setting, np.ndarray] = field(default_factory=dict)
    _ablations: dict[Setting, dict[Ablation, np.ndarray]] = field(default_factory=dict)
    _evaluated: dict[str, np.ndarray] = field(default_factory=dict)
    _overall: dict[tuple[Setting, str], list[dict[str, float]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.segments = segments.members(self.thirds)

    def add(
        self,
        model: str,
        history: History,
        variants: list[Variant],
        trial_result: TrialResult | None,
    ) -> None:
        """Settings with no outcome stay in the tables, with empty cells."""
        for place, variant in enumerate(variants):
            setting = Setting(model, history, variant)
            self.settings.append(setting)
            if trial_result is None:
                continue
            self._users[setting], self._values[setting] = (
                trial_result.users,
                trial_result.values[place],
            )
            for ablation, values in trial_result.ablations.items() if setting.is_plain else ():
                self._ablations.setdefault(setting, {})[ablation] = self._spread(setting, values)
            for segment, belongs in self.segments.items():
                seeds = trial_result.lists[:, place, belongs[trial_result.users]]
                measured = [self.metrics.measure_all(one, int(trial_result.items)) for one in seeds]
                self._overall[setting, segment] = measured

    @property
    def evaluated(self) -> list[Setting]:
        return list(self._values)

    @property
    def deployable(self) -> list[Setting]:
        return [setting for setting in self._values if not setting.is_outside]

    def __contains__(self, setting: Setting) -> bool:
        return setting in self._values

    def _spread(self, setting: Setting, values: np.ndarray) -> np.ndarray:
        everyone = np.full(self.thirds.shape[1], np.nan)
        everyone[self._users[setting]] = values
        return everyone

    def of_everyone(self, setting: Setting, metric: str, segment: str = "all") -> np.ndarray:
        """A value for each of the dataset's users, NaN for those left out or in other segments."""
        if setting not in self:
            return np.full(self.thirds.shape[1], np.nan)
        values = self._values[setting][self.metrics.per_user.index(metric)]
        belongs = self.segments[segment][self._users[setting]]
        return self._spread(setting, np.where(belongs, values, np.nan))

    def per_user(self, setting: Setting, metric: str, segment: str = "all") -> np.ndarray:
        """The same for the segment's users alone, less those that no setting was evaluated on."""
        return self.of_everyone(setting, metric)[self._evaluated_in(segment)]

    def _evaluated_in(self, segment: str) -> np.ndarray:
        if segment not in self._evaluated:
            users = np.unique(np.concatenate([np.empty(0, int), *self._users.values()]))
            self._evaluated[segment] = users[self.segments[segment][users]]
        return self._evaluated[segment]

    def ablations(self, setting: Setting) -> dict[Ablation, np.ndarray]:
        return self._ablations.get(setting, {})

    def per_seed(self, setting: Setting, metric: str, segment: str = "all") -> np.ndarray:
        if setting not in self:
            return np.array([np.nan])
        return np.array([seed[metric] for seed in self._overall[setting, segment]])

    def series(self, setting: Setting, metric: str, segment: str = "all") -> np.ndarray:
        values = self.per_user if self.metrics[metric].per_user else self.per_seed
        return values(setting, metric, segment)

    def users(self, setting: Setting, segment: str = "all") -> int:
        return int(self.segments[segment][self._users[setting]].sum()) if setting in self else 0

    def by_history(self) -> Iterator[list[Setting]]:
        """For each model and re-ranker setting, its settings at every history."""
        groups: dict[tuple[str, Variant], list[Setting]] = {}
        for setting in self.settings:
            groups.setdefault((setting.model, setting.variant), []).append(setting)
        return iter(groups.values())
