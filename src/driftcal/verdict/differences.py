"""How two settings differ in the test period, metric by metric."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.stats.intervals import estimates_over_users
from driftcal.stats.paired import paired_tests
from driftcal.stats.series import mean, pool_periods
from driftcal.verdict.result import Difference, Differences, nan_to_none


class Comparison(NamedTuple):
    """A test period, a setting, and the setting that it is compared with there."""

    test: SplitResults
    setting: Setting
    reference: Setting

    def per_user(self, metric: str) -> np.ndarray:
        """Return the setting's value less the reference's, for each of the dataset's users."""
        values = self.test.per_dataset_user(self.setting, metric)
        return values - self.test.per_dataset_user(self.reference, metric)

    def overall(self, metric: str) -> float:
        """Return the same for a metric of all the lists together, as a mean over seeds."""
        value = mean(self.test.per_seed(self.setting, metric))
        return value - mean(self.test.per_seed(self.reference, metric))


def differences(comparisons: Sequence[Comparison], users: np.ndarray | None = None) -> Differences:
    """Return the differences in evenness and in every metric with a value for each user.

    Several comparisons, each in its own period, are pooled. `users` keeps only those users.
    Evenness is a metric of everyone's lists together, so it is then None.
    """
    metrics = comparisons[0].test.metrics.per_user
    series = [
        pool_periods([comparison.per_user(metric) for comparison in comparisons])
        for metric in metrics
    ]
    if users is not None:
        series = [values[users] for values in series]
    estimates = dict(zip(metrics, estimates_over_users(series), strict=True))

    # The verdict has these keys even where the data do not give the metric.
    by_metric: Differences = {"ndcg": None, "miscalibration": None}
    for metric, values in zip(metrics, series, strict=True):
        estimate = estimates[metric]
        p = _p_value(values) if estimate.users > 1 else None
        by_metric[metric] = Difference(**estimate._asdict(), p=p)
    by_metric["evenness"] = None
    if users is None:
        by_metric["evenness"] = _evenness(comparisons, estimates["ndcg"].users)
    return by_metric


def difference_of(user_differences: np.ndarray) -> Difference:
    """Return the mean of one series of differences, with its interval and its test."""
    [estimate] = estimates_over_users([user_differences])
    return Difference(
        **estimate._asdict(), p=_p_value(user_differences) if estimate.users > 1 else None
    )


def _p_value(user_differences: np.ndarray) -> float:
    """Return the p-value of the t-test of the users' differences against 0."""
    row = user_differences[None]
    return paired_tests(row, np.zeros(row.shape)).p.item()


def _evenness(comparisons: Sequence[Comparison], users: int) -> Difference:
    """Return the mean difference over the periods. With no value for each user, it has no test."""
    by_period = np.array([comparison.overall("evenness") for comparison in comparisons])
    return Difference(mean=nan_to_none(mean(by_period)), ci_low=None, ci_high=None, users=users)
