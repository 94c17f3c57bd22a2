"""The results that a choice rests on, and how settings compare in them."""

from collections.abc import Iterable, Sequence

import numpy as np

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.protocols.histories.base import ALL, History
from driftcal.stats.paired import differ_from, paired_tests
from driftcal.stats.series import EPSILON, mean, pool_periods


class Evidence:
    """The results of one period, or of several taken together, for one segment of users.

    `periods` starts with the newest. Periods weigh equally, and tests treat a user's periods as one
    cluster. Accuracy always means NDCG. "Significantly" always means in a paired t-test over users,
    with Holm's correction over the settings that are passed together.
    """

    def __init__(self, periods: Sequence[SplitResults], segment: str = "all") -> None:
        newest, *older = periods
        self.newest = newest
        self.segment = segment
        self.metrics = newest.metrics
        #: The settings to choose from.
        self.settings = newest.deployable
        # Settings can be compared only on the periods that all of them have.
        self.periods = [newest, *filter(self._has_every_setting, older)]
        self._means: dict[tuple[Setting, str], float] = {}

    def _has_every_setting(self, period: SplitResults) -> bool:
        return all(setting in period for setting in self.settings)

    # One setting's values.

    def per_user(self, setting: Setting, metric: str) -> np.ndarray:
        """Return one value for each of the dataset's users, pooled over the periods."""
        return pool_periods(
            [period.per_dataset_user(setting, metric, self.segment) for period in self.periods]
        )

    def mean(self, setting: Setting, metric: str) -> float:
        """Return the mean of the periods' means, or NaN if no period has a value."""
        if (setting, metric) not in self._means:
            period_means = [
                mean(period.values(setting, metric, self.segment)) for period in self.periods
            ]
            self._means[setting, metric] = mean(np.array(period_means))
        return self._means[setting, metric]

    def ndcg(self, setting: Setting) -> float:
        return self.mean(setting, "ndcg")

    # Comparing means.

    def is_at_least_as_good(self, setting: Setting, reference: Setting, metric: str) -> bool:
        sign = self.metrics.sign(metric)
        return sign * self.mean(setting, metric) >= sign * self.mean(reference, metric) - EPSILON

    def most_accurate(self, settings: Iterable[Setting]) -> Setting:
        """Return the setting with the best NDCG. Ties go to no re-ranker, then to all history."""
        return max(
            settings,
            key=lambda setting: (self.ndcg(setting), setting.is_plain, setting.history == ALL),
        )

    def best_plain_by_history(self, model: str | None = None) -> dict[History, Setting]:
        """Return each history's most accurate plain setting, of one model or else of any."""
        by_history: dict[History, list[Setting]] = {}
        for setting in self.settings:
            if setting.is_plain and model in (None, setting.model):
                by_history.setdefault(setting.history, []).append(setting)
        return {history: self.most_accurate(settings) for history, settings in by_history.items()}

    # Significance.

    def standard_error(self, setting: Setting, reference: Setting) -> float:
        """Return the standard error of the mean difference between the two in NDCG."""
        test = paired_tests(
            self.per_user(setting, "ndcg")[None], self.per_user(reference, "ndcg")[None]
        )
        return (test.deviation / np.sqrt(test.users)).item()

    def significantly_different(
        self, settings: list[Setting], reference: Setting, metric: str
    ) -> list[Setting]:
        """Return those of the settings that differ significantly from the reference, either way."""
        are_different = differ_from(
            self.per_user(reference, metric),
            [self.per_user(setting, metric) for setting in settings],
        )
        return [settings[index] for index in np.flatnonzero(are_different)]

    def significantly_more_accurate(self, settings: list[Setting], than: Setting) -> list[Setting]:
        different = self.significantly_different(settings, than, "ndcg")
        return [setting for setting in different if self.ndcg(setting) > self.ndcg(than)]

    def significantly_less_accurate(self, settings: list[Setting], than: Setting) -> list[Setting]:
        different = self.significantly_different(settings, than, "ndcg")
        return [setting for setting in different if self.ndcg(setting) <= self.ndcg(than)]
