"""Estimates and tests over several test periods, such as those of all folds.

Periods weigh equally, and a user's periods are one cluster. With one period, they are that period's
own estimates and tests.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.stats.intervals import Estimate, estimate_over_seeds, estimates_over_users
from driftcal.stats.paired import PairedTests, paired_tests
from driftcal.stats.series import pool_periods

#: The setting that a method has in each period, or None where none could be chosen for it.
SettingByPeriod = Sequence[Setting | None]


class PooledPeriods:
    def __init__(self, periods: Sequence[SplitResults]) -> None:
        self.periods = periods
        self._users_by_segment: dict[str, np.ndarray] = {}

    def users(self, segment: str) -> np.ndarray:
        """Return the positions of the users who were evaluated in the segment in any period."""
        if segment not in self._users_by_segment:
            users = [period.evaluated_users(segment) for period in self.periods]
            self._users_by_segment[segment] = np.unique(np.concatenate(users))
        return self._users_by_segment[segment]

    def is_complete(self, settings: SettingByPeriod) -> bool:
        """Return whether the method has results in every period in which any method has.

        Only then can its mean be compared with theirs, since some periods are harder than others.
        """
        measured = self._measured(settings)
        return bool(measured) and all(setting in period for period, setting in measured)

    def estimates(
        self, methods: Sequence[SettingByPeriod], metrics: Sequence[str], segment: str = "all"
    ) -> dict[str, list[Estimate]]:
        """Return for each metric each method's estimate, which is empty unless it is complete."""
        per_user = [metric for metric in metrics if self.periods[0].metrics[metric].per_user]
        # One call for all metrics lets them share the bootstrap's resamples. The series are made
        # one at a time, since on a large log a list of them takes gigabytes.
        over_users = estimates_over_users(
            pool_periods(list(self._values(settings, metric, segment)))
            for metric, settings in product(per_user, methods)
        )
        by_metric: dict[str, list[Estimate]] = {metric: [] for metric in metrics}
        for (metric, settings), estimate in zip(
            product(per_user, methods), over_users, strict=True
        ):
            by_metric[metric].append(self._within_range(estimate, settings, metric, segment))
        for metric in set(metrics) - set(per_user):
            by_metric[metric] = [
                self._over_seeds(settings, metric, segment) for settings in methods
            ]
        return by_metric

    def tests(
        self, methods: Sequence[SettingByPeriod], metric: str, segment: str = "all"
    ) -> PairedTests:
        """Return the test of every method against every other, in a metric with users' values."""
        values = np.array([self._values(settings, metric, segment) for settings in methods])
        is_left_out = np.isnan(values)
        if len(self.periods) == 1 or (is_left_out == is_left_out[0]).all():
            pooled = np.array([pool_periods(list(periods)) for periods in values])
            return paired_tests(pooled, pooled)
        # Each pair has other users in common, so it is their differences that must be pooled.
        rows = []
        for first in values:
            differences = np.array([pool_periods(list(first - second)) for second in values])
            rows.append(paired_tests(differences, np.zeros((1, differences.shape[1]))))
        return PairedTests(*(np.hstack(columns).T for columns in zip(*rows, strict=True)))

    def _measured(self, settings: SettingByPeriod) -> list[tuple[SplitResults, Setting | None]]:
        """Return the periods in which any method has results, each with this method's setting."""
        pairs = zip(self.periods, settings, strict=True)
        return [(period, setting) for period, setting in pairs if period.has_results]

    def _values(self, settings: SettingByPeriod, metric: str, segment: str) -> np.ndarray:
        """Return a matrix of the periods by the segment's `users`."""
        users = self.users(segment)
        values = np.full((len(self.periods), len(users)), np.nan)
        if self.is_complete(settings):
            for row, period, setting in zip(values, self.periods, settings, strict=True):
                if setting is not None:
                    row[:] = period.per_dataset_user(setting, metric, segment)[users]
        return values

    def _over_seeds(self, settings: SettingByPeriod, metric: str, segment: str) -> Estimate:
        """Return the estimate of a metric of all lists together, from each seed's mean."""
        if not self.is_complete(settings):
            return Estimate()
        by_period, is_counted = [], []
        for period, setting in self._measured(settings):
            assert setting is not None
            is_counted.append(period.is_evaluated(setting) & period.segments[segment])
            seed_values = period.per_seed(setting, metric, segment)
            if not np.isnan(seed_values).any():
                by_period.append(seed_values)
        users = int(np.any(is_counted, axis=0).sum())
        if not by_period:
            return Estimate(users=users)
        if len({len(seed_values) for seed_values in by_period}) > 1:
            by_period = [seed_values.mean(keepdims=True) for seed_values in by_period]
        return estimate_over_seeds(np.mean(by_period, axis=0), users)

    def _within_range(
        self, estimate: Estimate, settings: SettingByPeriod, metric: str, segment: str
    ) -> Estimate:
        """Return the estimate with its bounds between the least and the greatest value of any user.

        `pool_periods` gives users values beyond that range, so the bootstrap may leave it too.
        """
        if estimate.ci_low is None or estimate.ci_high is None:
            return estimate
        by_period = [
            period.per_user(setting, metric, segment)
            for period, setting in self._measured(settings)
            if setting is not None
        ]
        values = np.concatenate(by_period)
        bounds = [estimate.ci_low, estimate.ci_high]
        low, high = np.clip(bounds, np.nanmin(values), np.nanmax(values)).tolist()
        return estimate._replace(ci_low=low, ci_high=high)
