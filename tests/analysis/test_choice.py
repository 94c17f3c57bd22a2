"""The verdict's rule, on made-up validation scores."""

import numpy as np

from driftcal.analysis.choice import Chooser
from driftcal.analysis.scores import Scores
from driftcal.components import Need
from driftcal.config.studies import Study
from driftcal.experiment.outcome import Outcome
from driftcal.histories.base import ALL
from driftcal.histories.window import Window
from driftcal.metrics.suite import Suite
from driftcal.rerankers.variants import Variant

USERS = 200
HISTORIES = {"all": ALL, "window-1": Window(1)}


def chosen(settings, tolerance=0.1, unmet=()):
    """`settings` maps (history, weight) to the exact means of noisy per-user values."""
    suite = Suite(Study(dataset="d", protocol="forward"), dict.fromkeys(unmet))
    suite.per_user = [name for name in ("ndcg", "miscalibration") if name in suite]
    random, scores = np.random.default_rng(0), Scores(suite, np.zeros((1, USERS), np.int8))
    for (history, weight), means in settings.items():
        noise = random.normal(0, 0.1, (2, USERS))
        values = noise - noise.mean(axis=1, keepdims=True) + np.array(means)[:, None]
        outcome = Outcome(
            np.arange(USERS), values[None], np.zeros((1, 1, USERS, 1), int), np.array(2)
        )
        scores.add(
            "m", HISTORIES[history], [Variant("r", weight) if weight else Variant()], outcome
        )
    found = Chooser(scores).choose(tolerance).recommended
    return found.history.name, found.variant.weight


def test_a_short_history_must_beat_the_baseline_significantly():
    assert chosen({("all", None): (0.3, 2), ("window-1", None): (0.31, 1)}) == ("all", None)
    assert chosen({("all", None): (0.3, 2), ("window-1", None): (0.35, 2)}) == ("window-1", None)


def test_a_re_ranker_does_not_make_its_history_eligible():
    settings = {("all", None): (0.3, 2), ("window-1", None): (0.2, 2), ("window-1", 0.5): (0.6, 1)}
    assert chosen(settings) == ("all", None)


SWEEP = {
    ("all", None): (0.5, 2),
    ("all", 0.2): (0.48, 1.505),
    ("all", 0.4): (0.46, 1.5),
    ("all", 0.9): (0.3, 1),
}


def test_within_the_tolerance_the_most_accurate_of_the_best_calibrated_wins():
    assert chosen(SWEEP) == ("all", 0.2)
    assert chosen(SWEEP, tolerance=0) == ("all", None)
    assert chosen(SWEEP, tolerance=0.5) == ("all", 0.9)


def test_without_categories_the_most_accurate_wins():
    assert chosen(SWEEP, unmet=[Need.CATEGORIES]) == ("all", None)
