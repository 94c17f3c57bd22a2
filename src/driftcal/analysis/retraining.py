"""What each window of delay costs the recommended setting, and how often to retrain."""

from typing import Any

import numpy as np
import polars as pl

from driftcal.analysis.description import StudyData
from driftcal.analysis.fold import Fold
from driftcal.analysis.scores import Scores, Setting
from driftcal.analysis.statistics import over_seeds, over_users
from driftcal.analysis.verdict import Retraining
from driftcal.data import cutting
from driftcal.experiment.ageing import aged_lists
from driftcal.experiment.deployment import Chosen
from driftcal.experiment.outcome import Outcome, seed_mean

COLUMNS: dict[str, Any] = {
    "age": pl.Int64,
    "metric": pl.String,
    **dict.fromkeys(("mean", "ci_low", "ci_high"), pl.Float64),
    "users": pl.Int64,
}


def table(data: StudyData, fold: Fold, setting: Setting | None) -> pl.DataFrame:
    """It has no rows if nothing is recommended."""
    rows = []
    for age in [0, *data.protocol.options.retraining.ages] if setting else []:
        assert setting
        scores = _aged(data, fold, setting, age) if age else fold.test
        metrics = scores.metrics
        found = over_users([scores.per_user(setting, name) for name in metrics.per_user])
        found += [
            over_seeds(scores.per_seed(setting, name), scores.users(setting))
            for name in metrics.overall
        ]
        names = *metrics.per_user, *metrics.overall
        rows += [(age, name, *estimate) for name, estimate in zip(names, found, strict=True)]
    return pl.DataFrame(rows, COLUMNS, orient="row")


def _aged(data: StudyData, fold: Fold, setting: Setting, age: int) -> Scores:
    protocol, now = data.protocol, data.newest
    recipe = fold.results.tunings[setting.model, setting.history, 1].recipe
    assert recipe
    chosen = Chosen(setting.history, recipe, protocol.reranking(setting.model, setting.variant))
    then = cutting.known_before(data.timeline, data.log, data.steps, protocol.options.horizon + age)
    aged = aged_lists(protocol, chosen, now, then)
    del then  # So that it is freed before the fit.
    scores = Scores(protocol.metrics, fold.test.thirds)
    if lists := list(aged):
        context = protocol.context(now, setting.history, 1, "test", 0)
        values = seed_mean([protocol.metrics.measure(one, context) for one in lists])
        users = now.sample.user_codes[context.task.audience]
        outcome = Outcome(users, values[None], np.array(lists)[:, None], np.array(context.shape[1]))
        scores.add(setting.model, setting.history, [setting.variant], outcome)
    return scores


def advice(by_age: pl.DataFrame, tolerance: float) -> Retraining | None:
    """Retraining every n windows scores the mean over ages 0 to n - 1, with gaps interpolated."""
    ages, ndcg = by_age.filter(metric="ndcg").drop_nulls("mean").select("age", "mean").to_numpy().T
    if len(ages) < 2 or ages[0] > 0 or ndcg[0] == 0:
        return None
    kept = np.interp(np.arange(ages[-1] + 1), ages, ndcg) / ndcg[0]
    by_interval = np.cumsum(kept) / np.arange(1, len(kept) + 1)
    interval = int(np.append(by_interval >= 1 - tolerance - 1e-12, False).argmin())
    return Retraining(
        every=interval,
        loss=1 - by_interval[interval - 1],
        is_longest_tried=interval == len(kept),
        loss_by_age={
            int(age): 1 - value / ndcg[0] for age, value in zip(ages[1:], ndcg[1:], strict=True)
        },
    )
