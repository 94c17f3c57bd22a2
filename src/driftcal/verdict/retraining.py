"""What each window of delay costs the recommended setting, and how often to retrain.

Lists have the age n if their model was fitted n windows before the period that they are for.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from driftcal.errors import TooLittleDataError
from driftcal.evaluation.aged_lists import AgedLists
from driftcal.evaluation.diagnostic_users import sampled_context, sampled_places
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.evaluation.trial_result import TrialResult, seed_mean
from driftcal.stats.series import EPSILON, mean
from driftcal.verdict.fold import Fold
from driftcal.verdict.result import Retraining


def tested_by_age(aged: AgedLists, fold: Fold) -> dict[int, SplitResults]:
    """Return the recommended setting's test results at the age 0 and at the config's ages.

    There are none if nothing is recommended, or if the config has no `retraining`.
    """
    if fold.recommended is None or fold.options.retraining is None:
        return {}
    ages = [0, *fold.options.retraining.ages]
    return {age: _results_at_age(aged, fold, fold.recommended, age, "test") for age in ages}


def advice(aged: AgedLists, fold: Fold, tested: dict[int, SplitResults]) -> Retraining | None:
    """Return how often to retrain, or None without an NDCG above 0 to compare older lists with.

    The interval is chosen on validation. Only if the log is too short for that is it chosen on
    `tested`, which is what `tested_by_age` gave.
    """
    setting = fold.recommended
    if setting is None:
        return None
    test_ndcg = _ndcg_by_age(tested, setting)
    if 0 not in test_ndcg or len(test_ndcg) < 2:
        return None
    validation_ndcg: dict[int, float] = {}

    def validation_ndcg_at(age: int) -> float:
        if age not in validation_ndcg:
            results = _results_at_age(aged, fold, setting, age, "validation")
            if setting not in results:
                raise TooLittleDataError(f"no rows to fit on at the age {age}")
            validation_ndcg[age] = mean(results.per_user(setting, "ndcg"))
        return validation_ndcg[age]

    ages, horizon, tolerance = sorted(test_ndcg), fold.options.horizon, fold.options.tolerance
    chosen_on: Literal["validation", "test"] = "validation"
    try:
        interval = longest_interval(validation_ndcg_at, ages, horizon, tolerance)
    except TooLittleDataError:
        chosen_on = "test"
        validation_ndcg.clear()
        interval = longest_interval(lambda age: test_ndcg[age], ages, horizon, tolerance)
    if interval is None:
        return None
    return Retraining(
        **interval._asdict(),
        loss_by_age=_losses(test_ndcg),
        chosen_on=chosen_on,
        validation_loss_by_age=_losses(validation_ndcg),
    )


class Interval(NamedTuple):
    #: In windows.
    every: int
    #: The share of NDCG that is lost relative to retraining once a horizon.
    loss: float
    is_longest_tried: bool


def longest_interval(
    ndcg_at: Callable[[int], float], ages: list[int], horizon: int, tolerance: float
) -> Interval | None:
    """Return the last interval before the first that loses too much, or None if new lists score 0.

    Say that NDCG is 0.50, 0.45, 0.40 and 0.35 at the ages 0 to 3, with a horizon of one window.
    Retraining every three windows then averages 0.45, which is just within a tolerance of 0.1.

    Lists are measured over a whole horizon, so retraining every n horizons scores the mean over
    lists that are 0 to n - 1 horizons old. Ages between the given `ages` are interpolated. Each
    age costs a fit, so `ndcg_at` is asked only for those that decide the answer.
    """
    fresh_ndcg = ndcg_at(0)
    if fresh_ndcg == 0:
        return None
    interval = Interval(every=horizon, loss=0.0, is_longest_tried=True)
    losses = [0.0]
    for age in range(horizon, max(ages) + 1, horizon):
        losses.append(1 - _interpolate(ndcg_at, ages, age) / fresh_ndcg)
        if fmean(losses) > tolerance + EPSILON:
            return interval._replace(is_longest_tried=False)
        interval = Interval(every=age + horizon, loss=fmean(losses), is_longest_tried=True)
    return interval


def _interpolate(ndcg_at: Callable[[int], float], ages: list[int], age: int) -> float:
    """Return the NDCG at any age, from the nearest of the sorted `ages` on either side."""
    younger = ages[bisect_right(ages, age) - 1]
    older = ages[bisect_left(ages, age)]
    return float(np.interp(age, [younger, older], [ndcg_at(younger), ndcg_at(older)]))


def _ndcg_by_age(by_age: dict[int, SplitResults], setting: Setting) -> dict[int, float]:
    """Return the setting's NDCG at each age at which it has one."""
    means = {age: mean(results.per_user(setting, "ndcg")) for age, results in by_age.items()}
    return {age: ndcg for age, ndcg in means.items() if not np.isnan(ndcg)}


def _losses(ndcg_by_age: dict[int, float]) -> dict[int, float]:
    """Return the share of NDCG that each age has lost, or nothing if new lists score 0."""
    fresh_ndcg = ndcg_by_age.get(0)
    if not fresh_ndcg:
        return {}
    return {age: 1 - ndcg / fresh_ndcg for age, ndcg in ndcg_by_age.items() if age > 0}


def _results_at_age(
    aged: AgedLists, fold: Fold, setting: Setting, age: int, split: str
) -> SplitResults:
    """Return the results of lists of that age. They lack the setting if it could not be fitted."""
    if age == 0:
        trial_result = _own_result(fold, setting, split)
    else:
        trial_result = _measured_at_age(aged, fold, setting, age, split)
    experiment = fold.results.experiment
    results = SplitResults(experiment.metrics, fold.results.segments[fold.number, split])
    results.add(setting.model, setting.history, [setting.reranker_key], trial_result)
    return results


def _own_result(fold: Fold, setting: Setting, split: str) -> TrialResult | None:
    """Return what the setting's trial has measured, for the diagnostic users alone."""
    results, experiment = fold.results, fold.results.experiment
    of_trial = results.trial_results[setting.model, setting.history.name, fold.number].on(split)
    if of_trial is None:
        return None
    reranker_keys = [reranking.reranker_key for reranking in experiment.rerankings(setting.model)]
    index = reranker_keys.index(setting.reranker_key)
    places = sampled_places(experiment, len(of_trial.users))
    return _of_one_setting(
        of_trial.users[places],
        values=of_trial.values[index][:, places],
        lists=of_trial.lists[:, index, places],
        item_count=int(of_trial.item_count),
    )


def _measured_at_age(
    aged: AgedLists, fold: Fold, setting: Setting, age: int, split: str
) -> TrialResult | None:
    """Fit the setting on the log as it stood `age` windows before the period, and measure it."""
    lists_by_seed = aged.lists(fold.results.tuned(setting, fold.number), age, split)
    if len(lists_by_seed) == 0:
        return None
    experiment, now = fold.results.experiment, aged.data.newest_fold(split)
    context = experiment.protocol.context(now, setting.history, fold.number, split, seed=0)
    context = sampled_context(experiment, context)
    return _of_one_setting(
        now.sample.user_codes[context.task.audience],
        values=seed_mean([experiment.metrics.measure(lists, context) for lists in lists_by_seed]),
        lists=lists_by_seed,
        item_count=context.shape[1],
    )


def _of_one_setting(
    users: np.ndarray, values: np.ndarray, lists: np.ndarray, item_count: int
) -> TrialResult:
    """A trial's result has an axis for its re-ranker settings, of which there is one here."""
    return TrialResult(users, values[None], lists[:, None], np.array(item_count))
