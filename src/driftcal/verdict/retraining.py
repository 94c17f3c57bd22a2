"""What each window of delay costs the recommended setting, and how often to retrain."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from statistics import fmean
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from driftcal.errors import TooLittleDataError
from driftcal.evaluation.aged_lists import aged_lists
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.trial_result import TrialResult, seed_mean
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.protocols.samples import cutting
from driftcal.stats.statistics import NOISE, mean, over_seeds, over_users
from driftcal.verdict.fold import Fold
from driftcal.verdict.result import Retraining

COLUMNS: dict[str, Any] = {
    "age": pl.Int64,
    "metric": pl.String,
    **dict.fromkeys(("mean", "ci_low", "ci_high"), pl.Float64),
    "users": pl.Int64,
}


def table(data: StudyData, fold: Fold, setting: Setting | None) -> pl.DataFrame:
    """It has no rows if nothing is recommended."""
    rows = []
    retraining = data.experiment.forward_options.retraining
    assert retraining is not None
    for age in [0, *retraining.ages] if setting else []:
        assert setting
        scores = _aged(data, fold, setting, age, "test") if age else fold.test
        metrics = scores.metrics
        found = over_users([scores.per_user(setting, name) for name in metrics.per_user])
        found += [
            over_seeds(scores.per_seed(setting, name), scores.users(setting))
            for name in metrics.overall
        ]
        names = *metrics.per_user, *metrics.overall
        rows += [(age, name, *estimate) for name, estimate in zip(names, found, strict=True)]
    return pl.DataFrame(rows, COLUMNS, orient="row")


def _aged(data: StudyData, fold: Fold, setting: Setting, age: int, split: str) -> SplitResults:
    """Return the scores of lists made `age` windows before the period, if any could be made."""
    experiment, now = data.experiment, data.newest_fold(split)
    scores = SplitResults(experiment.metrics, fold.results.thirds[fold.number, split])
    periods_back = {"test": 1, "validation": 2}[split]
    cut_off = experiment.forward_options.horizon * periods_back + age
    if cut_off >= data.timeline.summary["span"]:
        return scores
    spec = fold.results.tunings[setting.model, setting.history, fold.number].spec
    assert spec
    chosen = TunedSetting(
        setting.history, spec, experiment.reranking(setting.model, setting.variant)
    )
    then = cutting.known_before(data.timeline, data.log, data.steps, cut_off)
    aged = aged_lists(experiment, chosen, now, then, split)
    del then  # So that it is freed before the fit.
    if lists := list(aged):
        context = experiment.protocol.context(now, setting.history, fold.number, split, seed=0)
        values = seed_mean([experiment.metrics.measure(one, context) for one in lists])
        users = now.sample.user_codes[context.task.audience]
        trial_result = TrialResult(
            users, values[None], np.array(lists)[:, None], np.array(context.shape[1])
        )
        scores.add(setting.model, setting.history, [setting.variant], trial_result)
    return scores


def advice(
    data: StudyData, fold: Fold, setting: Setting | None, by_age: pl.DataFrame
) -> Retraining | None:
    """Return how often to retrain, or None without an NDCG above 0 to compare older lists with.

    The interval is chosen on validation. Only if the log is too short for that is it chosen on
    `by_age`, which is the test period's `table`.
    """
    tested = dict(by_age.filter(metric="ndcg").drop_nulls("mean").select("age", "mean").rows())
    if setting is None or 0 not in tested or len(tested) < 2:
        return None
    options, ages = data.experiment.forward_options, sorted(tested)
    validated: dict[int, float] = {}

    def validation_ndcg(age: int) -> float:
        if age not in validated:
            scores = _aged(data, fold, setting, age, "validation") if age else fold.validation
            if setting not in scores:
                raise TooLittleDataError(f"no rows to fit on at the age {age}")
            validated[age] = mean(scores.per_user(setting, "ndcg"))
        return validated[age]

    chosen_on: Literal["validation", "test"] = "validation"
    try:
        interval = longest_interval(validation_ndcg, ages, options.horizon, options.tolerance)
    except TooLittleDataError:
        chosen_on, validated = "test", {}
        interval = longest_interval(tested.__getitem__, ages, options.horizon, options.tolerance)
    if interval is None:
        return None
    return Retraining(
        **interval._asdict(),
        loss_by_age=_losses(tested),
        chosen_on=chosen_on,
        validation_loss_by_age=_losses(validated),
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
    """Return the last interval before the first that loses too much. None if new lists score 0.

    Lists are measured over a whole horizon, so retraining every n horizons scores the mean over
    lists that are 0 to n - 1 horizons old. Ages between the given `ages` are interpolated. Each
    age costs a fit, so `ndcg_at` is asked only for those that decide the answer.
    """
    if (fresh := ndcg_at(0)) == 0:
        return None
    interval, losses = Interval(horizon, 0.0, True), [0.0]
    for age in range(horizon, ages[-1] + 1, horizon):
        around = [ages[bisect_right(ages, age) - 1], ages[bisect_left(ages, age)]]
        ndcg = np.interp(age, around, [ndcg_at(near) for near in around])
        losses.append(1 - float(ndcg) / fresh)
        if fmean(losses) > tolerance + NOISE:
            return interval._replace(is_longest_tried=False)
        interval = Interval(age + horizon, fmean(losses), True)
    return interval


def _losses(ndcg_by_age: dict[int, float]) -> dict[int, float]:
    """Return the share of NDCG that each age has lost, or nothing if new lists score 0."""
    fresh = ndcg_by_age.get(0)
    return {age: 1 - ndcg / fresh for age, ndcg in ndcg_by_age.items() if age and fresh}
