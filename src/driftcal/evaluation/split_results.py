"""Every setting's results on one fold and split, side by side for the same users."""

from typing import Any, NamedTuple

import numpy as np

from driftcal.evaluation.segments import Members
from driftcal.evaluation.trial_result import TrialResult
from driftcal.metrics.suite import MetricSuite
from driftcal.models.ablations import Ablation
from driftcal.protocols.histories.base import History
from driftcal.protocols.histories.outside import OUTSIDE
from driftcal.rerankers.rerankings import PLAIN, RerankerKey


class Setting(NamedTuple):
    """One way to make lists: a model, the history that it trains on, and a re-ranker setting."""

    model: str
    history: History
    reranker_key: RerankerKey

    @property
    def is_plain(self) -> bool:
        """Whether it has no re-ranker."""
        return self.reranker_key == PLAIN

    @property
    def is_outside(self) -> bool:
        """Whether it stands for lists that another system made."""
        return self.history == OUTSIDE

    @property
    def columns(self) -> dict[str, Any]:
        """The cells that name it in a table."""
        return {"model": self.model, **self.history.columns, **self.reranker_key._asdict()}


class SplitResults:
    """A metric has a value either for each user, as NDCG does, or for each seed, as coverage does.

    `setting in results` says whether a setting was evaluated. If it was not, its values are NaN.
    """

    def __init__(self, metrics: MetricSuite, segments: Members) -> None:
        self.metrics = metrics
        self.segments = segments
        #: All settings in the tables' order, whether they were evaluated or not.
        self.settings: list[Setting] = []
        self._dataset_users = len(segments["all"])
        #: By setting, the positions of its evaluated users, and a matrix of metrics by those users.
        self._users: dict[Setting, np.ndarray] = {}
        self._user_values: dict[Setting, np.ndarray] = {}
        #: By setting and segment, each seed's values by metric.
        self._seed_values: dict[tuple[Setting, str], list[dict[str, float]]] = {}
        self._ablations: dict[Setting, dict[Ablation, np.ndarray]] = {}
        self._users_by_segment: dict[str, np.ndarray] = {}
        self._places_by_segment: dict[str, np.ndarray] = {}

    def add(
        self,
        model: str,
        history: History,
        reranker_keys: list[RerankerKey],
        trial_result: TrialResult | None,
    ) -> None:
        """Add a trial's settings. Without a result they stay in the tables, with empty cells."""
        settings = [Setting(model, history, reranker_key) for reranker_key in reranker_keys]
        self.settings += settings
        if trial_result is None:
            return
        users, items = trial_result.users, int(trial_result.item_count)
        for index, setting in enumerate(settings):
            self._users[setting] = users
            self._user_values[setting] = trial_result.values[index]
            for segment, is_member in self.segments.items():
                lists_by_seed = trial_result.lists[:, index, is_member[users]]
                self._seed_values[setting, segment] = [
                    self.metrics.measure_overall(lists, items) for lists in lists_by_seed
                ]
            if setting.is_plain:
                self._ablations[setting] = {
                    ablation: self._scatter(users, ndcg)
                    for ablation, ndcg in trial_result.ablations.items()
                }

    # Settings.

    def __contains__(self, setting: object) -> bool:
        return setting in self._users

    @property
    def has_results(self) -> bool:
        return bool(self._users)

    @property
    def evaluated(self) -> list[Setting]:
        """The settings that had enough data to be evaluated."""
        return list(self._users)

    @property
    def deployable(self) -> list[Setting]:
        """The evaluated settings, less the outside lists."""
        return [setting for setting in self.evaluated if not setting.is_outside]

    def across_histories(self) -> list[list[Setting]]:
        """Return the settings in groups that differ in nothing but their history."""
        groups: dict[tuple[str, RerankerKey], list[Setting]] = {}
        for setting in self.settings:
            groups.setdefault((setting.model, setting.reranker_key), []).append(setting)
        return list(groups.values())

    # Values.

    def values(self, setting: Setting, metric: str, segment: str = "all") -> np.ndarray:
        """Return the values of any metric: one for each user, or else one for each seed."""
        if self.metrics[metric].per_user:
            return self.per_user(setting, metric, segment)
        return self.per_seed(setting, metric, segment)

    def per_user(self, setting: Setting, metric: str, segment: str = "all") -> np.ndarray:
        """Return a value for each of the segment's users on whom any setting was evaluated."""
        if setting in self and len(self._users[setting]) == len(self.evaluated_users()):
            # It was evaluated on them all, as is usual, which spares an array of all users.
            values = self._user_values[setting][self.metrics.per_user.index(metric)]
            return values[self._places_among_evaluated(segment)]
        return self.per_dataset_user(setting, metric)[self.evaluated_users(segment)]

    def per_dataset_user(self, setting: Setting, metric: str, segment: str = "all") -> np.ndarray:
        """Return a value for each of the dataset's users, so that different periods line up.

        It is NaN for a user who was not evaluated, or is not in the segment.
        """
        if setting not in self:
            return np.full(self._dataset_users, np.nan)
        users = self._users[setting]
        values = self._user_values[setting][self.metrics.per_user.index(metric)]
        return self._scatter(users, np.where(self.segments[segment][users], values, np.nan))

    def per_seed(self, setting: Setting, metric: str, segment: str = "all") -> np.ndarray:
        """Return each seed's value of a metric that is measured on all of the lists together."""
        if setting not in self:
            return np.array([np.nan])
        return np.array([values[metric] for values in self._seed_values[setting, segment]])

    def ablations(self, setting: Setting) -> dict[Ablation, np.ndarray]:
        """Return the NDCG of each of the dataset's users under each ablation of the model."""
        return self._ablations.get(setting, {})

    def unablated(self, setting: Setting) -> np.ndarray:
        """Return the whole model's NDCG, for only the users whom its ablations were measured on."""
        ablated = next(iter(self.ablations(setting).values()))
        return np.where(np.isnan(ablated), np.nan, self.per_dataset_user(setting, "ndcg"))

    def count_users(self, setting: Setting, segment: str = "all") -> int:
        """Return how many of the segment's users the setting was evaluated on."""
        if setting not in self:
            return 0
        return int(self.segments[segment][self._users[setting]].sum())

    def is_evaluated(self, setting: Setting) -> np.ndarray:
        """Return which of the dataset's users an evaluated setting was evaluated on."""
        is_evaluated = np.zeros(self._dataset_users, bool)
        is_evaluated[self._users[setting]] = True
        return is_evaluated

    def evaluated_users(self, segment: str = "all") -> np.ndarray:
        """Return the positions of the segment's users on whom any setting was evaluated."""
        if segment not in self._users_by_segment:
            is_evaluated = np.zeros(self._dataset_users, bool)
            for users in self._users.values():
                is_evaluated[users] = True
            self._users_by_segment[segment] = np.flatnonzero(is_evaluated & self.segments[segment])
        return self._users_by_segment[segment]

    def _places_among_evaluated(self, segment: str) -> np.ndarray:
        if segment not in self._places_by_segment:
            is_member = self.segments[segment][self.evaluated_users()]
            self._places_by_segment[segment] = np.flatnonzero(is_member)
        return self._places_by_segment[segment]

    def _scatter(self, users: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return an array for all of the dataset's users, with NaN for any but `users`."""
        scattered = np.full(self._dataset_users, np.nan)
        scattered[users] = values
        return scattered
