"""The verdict's rule, on made-up validation scores."""

import numpy as np

from driftcal.components import Need
from driftcal.config.studies import Study
from driftcal.config.verdict import Rule
from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.trial_result import TrialResult
from driftcal.metrics.suite import MetricSuite
from driftcal.protocols.histories.base import ALL
from driftcal.protocols.histories.window import Window
from driftcal.rerankers.variants import Variant
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.rule import Chooser

USERS = 200
HISTORIES = {"all": ALL, "window-1": Window(1)}


def period(settings, unmet=(), seed=0):
    """`settings` maps (history, weight) to the exact means of noisy per-user values.

    A third number is how many of 10 items the lists show, which sets their coverage and evenness.
    """
    suite = MetricSuite(Study(dataset="d", protocol="forward"), dict.fromkeys(unmet))
    suite.per_user = [name for name in ("ndcg", "miscalibration") if name in suite]
    random, scores = np.random.default_rng(seed), SplitResults(suite, np.zeros((1, USERS), np.int8))
    for (history, weight), (ndcg, miscalibration, *shown) in settings.items():
        noise = random.normal(0, 0.1, (2, USERS))
        values = noise - noise.mean(axis=1, keepdims=True) + [[ndcg], [miscalibration]]
        lists = np.arange(USERS).reshape(1, 1, -1, 1) % (shown or [1])[0]
        trial_result = TrialResult(np.arange(USERS), values[None], lists, np.array(10))
        scores.add(
            "m", HISTORIES[history], [Variant("r", weight) if weight else Variant()], trial_result
        )
    return scores


def choice(*periods, tolerance=0.1, unmet=(), **rule):
    evidence = Evidence([period(one, unmet, seed) for seed, one in enumerate(periods)])
    return Chooser(evidence).choose(tolerance, Rule(**rule))


def chosen(*periods, **more):
    found = choice(*periods, **more).recommended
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


BOTH = ["miscalibration", "evenness"]
AIMS = {
    ("all", None): (0.50, 2.0, 3),
    ("all", 0.1): (0.49, 1.0, 4),
    ("all", 0.2): (0.48, 1.4, 7),
    ("all", 0.3): (0.47, 1.9, 10),
    ("all", 0.4): (0.46, 0.2, 2),
    ("all", 0.5): (0.30, 0.1, 10),
}


def test_the_setting_whose_worst_aim_is_best_wins_among_those_that_match_the_baseline():
    # From 0 to 1, those left have 0 and 0, 1 and 1/7, 0.6 and 4/7, and 0.1 and 1.
    assert chosen(AIMS, prefer=BOTH) == ("all", 0.2)
    assert chosen(AIMS, prefer=["evenness"]) == ("all", 0.3)
    assert chosen(AIMS) == ("all", 0.4)
    assert chosen(AIMS, prefer=BOTH, unmet=[Need.CATEGORIES]) == ("all", 0.3)
    assert chosen(AIMS, prefer=BOTH, tolerance=0.5) == ("all", 0.5)


def test_where_none_matches_the_baseline_all_within_the_tolerance_compete():
    settings = {("all", None): (0.1, 1, 9), ("window-1", None): (0.5, 2, 1)}
    settings |= {("window-1", 0.1): (0.48, 1.6, 3), ("window-1", 0.2): (0.47, 1.9, 4)}
    assert chosen(settings, prefer=BOTH) == ("window-1", 0.1)


def test_limits_come_before_the_tolerance():
    assert chosen(AIMS, require={"coverage": 0.7}) == ("all", 0.2)
    assert chosen(AIMS, require={"coverage": 0.8, "miscalibration": 1}) == ("all", 0.5)
    assert chosen(AIMS, require={"evenness": "baseline"}) == ("all", 0.1)
    assert chosen(AIMS, require={"ndcg": "baseline"}, prefer=BOTH) == ("all", None)
    nearest = choice(AIMS, require={"ndcg": 0.5, "coverage": 1})
    assert (nearest.meets_requirements, nearest.recommended.variant.weight) == (False, 0.3)


def test_older_periods_can_outvote_the_newest():
    newest = {("all", None): (0.3, 2), ("window-1", None): (0.35, 2)}
    older = {("all", None): (0.3, 2), ("window-1", None): (0.2, 2)}
    assert (chosen(newest), chosen(newest, older)) == (("window-1", None), ("all", None))
    # A period that lacks a setting says nothing about it.
    assert chosen(newest, {("all", None): (0.9, 2)}) == ("window-1", None)
