"""Results and verdicts that are made up, so that rules and sentences are tested without a run."""

import numpy as np
import polars as pl

from driftcal.config.segments import THIRDS
from driftcal.evaluation.segments import Grouping, members
from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.trial_result import TrialResult
from driftcal.reporting.sentences.verdict import verdict_sentences
from driftcal.rerankers.rerankings import PLAIN
from driftcal.verdict.result import Difference, TestedSetting, Verdict
from support.project import config
from support.reports import experiment_of

USERS = 200


def experiment_with(**study):
    return experiment_of(config(**study))


def no_results(metrics, users=USERS):
    """Return a period with no setting yet, whose users are all in the lowest third."""
    return SplitResults(
        metrics, members([Grouping("activity", THIRDS, np.zeros(users, int))], users)
    )


def trial_result_of(values, items_shown=1):
    """Return the result of one seed and one re-ranker setting, from a matrix of metrics by users.

    Each list has one item, and the users take turns among the first `items_shown` of 10 items.
    """
    users = np.arange(values.shape[1])
    lists = (users % items_shown).reshape(1, 1, -1, 1)
    return TrialResult(users, values[None], lists, item_count=np.array(10))


def results_of(experiment, ndcg_by_setting, noise=0.1):
    """Return a period in which the users' NDCG has exactly these means.

    A key is a model, the name of a history, and maybe a re-ranker key. A value is a mean, or a mean
    and that setting's own noise.
    """
    results = no_results(experiment.metrics)
    metrics = experiment.metrics.per_user
    histories = {history.name: history for _, history in experiment.systems}
    random = np.random.default_rng(0)
    for (model, history, *reranker_keys), ndcg in ndcg_by_setting.items():
        mean, deviation = ndcg if isinstance(ndcg, tuple) else (ndcg, noise)
        errors = random.normal(0, deviation, USERS)
        values = np.ones((len(metrics), USERS))
        values[metrics.index("ndcg")] = mean + errors - errors.mean()
        results.add(model, histories[history], reranker_keys or [PLAIN], trial_result_of(values))
    return results


def setting_keys(model="ease", days=None, **overrides):
    """Return the keys that name a plain setting, on the last `days` or on all history."""
    history = {"history": "all", "length": None, "label": "all history"}
    if days:
        history = {"history": "window", "length": days, "label": f"the last {days} days"}
    return {"model": model, **history, **PLAIN._asdict()} | overrides


def setting(model="ease", days=None, **overrides):
    values = {"ndcg": 0.3, "miscalibration": 2, "evenness": 0.5, "valid_ndcg": 0.3}
    keys = setting_keys(model, days) | values | overrides
    return TestedSetting(type=model, settings={}, epochs=None, **keys)


def difference(mean=0.1, users=USERS):
    """Return a significant difference whose interval reaches 0.02 to either side."""
    return Difference(mean=mean, ci_low=mean - 0.02, ci_high=mean + 0.02, users=users, p=0.001)


def verdict_of(**overrides):
    """Return a verdict that recommends ease on the last 2 days, unless the keys say otherwise."""
    defaults = {
        "status": "ok",
        "users": USERS,
        "validation_users": USERS,
        "recommended": setting(days=2, ndcg=0.4, valid_ndcg=0.4),
        "baseline": setting(),
        "differences": {"ndcg": difference()},
        "notes": [],
    }
    return Verdict(**defaults | overrides)


def text_of(experiment, late_rows=None, **overrides):
    """Return the sentences of such a verdict, a line each."""
    verdict = verdict_of(**overrides)
    return "\n".join(verdict_sentences(verdict, [], experiment, pl.DataFrame(), late_rows))
