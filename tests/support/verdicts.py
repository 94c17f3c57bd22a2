"""Protocols, scores and verdicts that are made up, so that sentences need no run to be tested."""

import numpy as np
import polars as pl

from driftcal.checking import resolve, validate
from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.trial_result import TrialResult
from driftcal.reporting.sentences import verdict as telling
from driftcal.rerankers.variants import Variant
from driftcal.verdict.result import Difference, TestedSetting, Verdict
from support.project import config

USERS = 200


def experiment_of(**study):
    checked = validate(config(**study))
    return resolve(checked.studies["s"], checked.datasets["d"])


def scores_of(experiment, means, noise=0.1):
    """Return scores whose users' NDCG has exactly these means.

    A key is a model, the name of a history, and maybe a variant. A value is a mean, or a mean and
    that setting's own noise.
    """
    scores = SplitResults(experiment.metrics, np.zeros((1, USERS), np.int8))
    histories = {history.name: history for _, history in experiment.systems}
    random = np.random.default_rng(0)
    for (model, history, *variant), given in means.items():
        mean, deviation = given if isinstance(given, tuple) else (given, noise)
        values = np.ones((1, len(experiment.metrics.per_user), USERS))
        errors = random.normal(0, deviation, USERS)
        values[0, experiment.metrics.per_user.index("ndcg")] = mean + errors - errors.mean()
        trial_result = TrialResult(
            np.arange(USERS), values, np.zeros((1, 1, USERS, 1), int), np.array(10)
        )
        scores.add(model, histories[history], variant or [Variant()], trial_result)
    return scores


def named(model="ease", days=None, **more):
    """Return the keys that name a plain setting, on the last `days` or on all history."""
    history = {"history": "all", "length": None, "label": "all history"}
    if days:
        history = {"history": "window", "length": days, "label": f"the last {days} days"}
    return {"model": model, **history, "reranker": "none", "weight": None, "profile": None} | more


def setting(model="ease", days=None, **more):
    values = {"ndcg": 0.3, "miscalibration": 2, "evenness": 0.5, "valid_ndcg": 0.3}
    return TestedSetting(type=model, settings={}, epochs=None, **named(model, days) | values | more)


def gap(mean=0.1, users=USERS, p=0.001):
    return Difference(mean=mean, ci_low=mean - 0.02, ci_high=mean + 0.02, users=users, p=p)


def verdict_of(**more):
    """Return a verdict that recommends ease on the last 2 days, unless `more` says otherwise."""
    usual = {
        "status": "ok",
        "users": USERS,
        "validation_users": USERS,
        "recommended": setting(days=2, ndcg=0.4, valid_ndcg=0.4),
        "baseline": setting(),
        "differences": {"ndcg": gap()},
        "notes": [],
    }
    return Verdict(**usual | more)


def told(experiment, late_rows=None, **more):
    """Return the sentences of such a verdict, a line each."""
    return "\n".join(telling.sentences(verdict_of(**more), experiment, pl.DataFrame(), late_rows))
