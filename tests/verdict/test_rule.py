"""The verdict's rule, on made-up validation results."""

from typing import NamedTuple

import numpy as np
from support.verdicts import USERS, no_results, trial_result_of

from driftcal.components import Need
from driftcal.config.studies import Study
from driftcal.config.verdict import VerdictOptions
from driftcal.metrics.suite import MetricSuite
from driftcal.protocols.histories.base import ALL
from driftcal.protocols.histories.learned import Learned
from driftcal.protocols.histories.window import Window
from driftcal.rerankers.rerankings import PLAIN, RerankerKey
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.rule import choose

HISTORIES = {"all": ALL, "window-1": Window(1), "learned": Learned()}


class Means(NamedTuple):
    ndcg: float
    miscalibration: float
    #: How many of 10 items the lists show, which sets their coverage and evenness.
    items_shown: int = 1


def period_of(settings, unmet, seed):
    """Return noisy results of one model. `settings` has the `Means` by history and weight."""
    metrics = MetricSuite(Study(dataset="d", protocol="forward"), dict.fromkeys(unmet))
    metrics.per_user = [name for name in ("ndcg", "miscalibration") if name in metrics]
    random = np.random.default_rng(seed)
    results = no_results(metrics)
    for (history, weight), numbers in settings.items():
        means = Means(*numbers)
        noise = random.normal(0, 0.1, (2, USERS))
        noise -= noise.mean(axis=1, keepdims=True)
        values = noise + np.array([[means.ndcg], [means.miscalibration]])
        reranker_key = RerankerKey("reranker", weight) if weight else PLAIN
        trial_result = trial_result_of(values, means.items_shown)
        results.add("model", HISTORIES[history], [reranker_key], trial_result)
    return results


def choice(*periods, tolerance=0.1, unmet=(), **rule):
    evidence = Evidence([period_of(settings, unmet, seed) for seed, settings in enumerate(periods)])
    return choose(evidence, VerdictOptions(**rule), tolerance)


def chosen(*periods, **options):
    """Return the history and the re-ranker's weight that the rule chooses."""
    setting = choice(*periods, **options).setting
    return setting.history.name, setting.reranker_key.weight


def test_the_example_in_the_rules_docstring():
    settings = {
        ("all", None): (0.20, 2.0),
        ("window-1", None): (0.30, 1.9),
        ("window-1", 0.5): (0.28, 1.5),
    }
    assert chosen(settings) == ("window-1", 0.5)
    assert chosen(settings, tolerance=0.05) == ("window-1", None)
    assert chosen(settings, keep_lead=0.9) == ("window-1", None)
    assert chosen(settings, keep_lead=0.7) == ("window-1", 0.5)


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
TRADE_OFFS = {
    ("all", None): (0.50, 2.0, 3),
    ("all", 0.1): (0.49, 1.0, 4),
    ("all", 0.2): (0.48, 1.4, 7),
    ("all", 0.3): (0.47, 1.9, 10),
    ("all", 0.4): (0.46, 0.2, 2),
    ("all", 0.5): (0.30, 0.1, 10),
}


def test_the_setting_whose_weakest_metric_is_best_wins_among_those_that_match_the_baseline():
    # From 0 to 1, those left have 0 and 0, 1 and 1/7, 0.6 and 4/7, and 0.1 and 1.
    assert chosen(TRADE_OFFS, prefer=BOTH) == ("all", 0.2)
    assert chosen(TRADE_OFFS, prefer=["evenness"]) == ("all", 0.3)
    assert chosen(TRADE_OFFS) == ("all", 0.4)
    assert chosen(TRADE_OFFS, prefer=BOTH, unmet=[Need.CATEGORIES]) == ("all", 0.3)
    assert chosen(TRADE_OFFS, prefer=BOTH, tolerance=0.5) == ("all", 0.5)


def test_where_none_matches_the_baseline_all_within_the_tolerance_compete():
    settings = {("all", None): (0.1, 1, 9), ("window-1", None): (0.5, 2, 1)}
    settings |= {("window-1", 0.1): (0.48, 1.6, 3), ("window-1", 0.2): (0.47, 1.9, 4)}
    assert chosen(settings, prefer=BOTH) == ("window-1", 0.1)


def test_limits_come_before_the_tolerance():
    assert chosen(TRADE_OFFS, require={"coverage": 0.7}) == ("all", 0.2)
    assert chosen(TRADE_OFFS, require={"coverage": 0.8, "miscalibration": 1}) == ("all", 0.5)
    assert chosen(TRADE_OFFS, require={"evenness": "baseline"}) == ("all", 0.1)
    assert chosen(TRADE_OFFS, require={"ndcg": "baseline"}, prefer=BOTH) == ("all", None)
    nearest = choice(TRADE_OFFS, require={"ndcg": 0.5, "coverage": 1})
    assert (nearest.meets_requirements, nearest.setting.reranker_key.weight) == (False, 0.3)


def test_a_limit_without_a_value_is_void_and_a_setting_without_one_misses_its_limit():
    unknown_baseline = {("all", None): (0.5, np.nan), ("all", 0.1): (0.4, 1)}
    assert choice(unknown_baseline, require={"miscalibration": "baseline"}).meets_requirements
    assert chosen(unknown_baseline, require={"miscalibration": 2}) == ("all", 0.1)


def test_older_periods_can_outvote_the_newest():
    newest = {("all", None): (0.3, 2), ("window-1", None): (0.35, 2)}
    older = {("all", None): (0.3, 2), ("window-1", None): (0.2, 2)}
    assert (chosen(newest), chosen(newest, older)) == (("window-1", None), ("all", None))
    # A period that lacks a setting says nothing about it.
    assert chosen(newest, {("all", None): (0.9, 2)}) == ("window-1", None)


#: No history is significantly ahead of all history here.
CLOSE = {
    ("all", None): (0.300, 2, 3),
    ("window-1", None): (0.305, 2, 3),
    ("window-1", 0.1): (0.304, 1, 5),
    ("learned", None): (0.315, 2, 3),
    ("learned", 0.1): (0.312, 1.8, 4),
    ("learned", 0.2): (0.306, 1.5, 6),
}
AS_INIT = {
    "prefer": BOTH,
    "reference": "simple_rule",
    "keep_lead": 0.5,
    "require": {"ndcg": "simple_rule"},
}


def test_the_simple_rule_is_the_best_plain_ordinary_setting_whatever_the_test_says():
    found = choice(CLOSE | {("window-1", 0.1): (0.5, 1)})
    assert (found.simple_rule.history, found.simple_rule.is_plain) == (Window(1), True)
    assert (found.setting.history, found.winning_histories) == (ALL, set())
    assert choice({("learned", None): (0.3, 2)}).simple_rule is None


def test_as_a_limit_the_simple_rule_alone_becomes_eligible():
    assert chosen(CLOSE, require={"ndcg": "simple_rule"}) == ("window-1", None)
    assert chosen({("learned", None): (0.3, 2)}, **AS_INIT) == ("learned", None)


def test_as_the_reference_it_lets_a_learned_history_compete_and_claims_no_winner():
    assert chosen(CLOSE, **AS_INIT | {"keep_lead": None}) == ("learned", 0.2)
    assert choice(CLOSE, **AS_INIT).winning_histories == set()


def test_half_of_the_lead_over_the_simple_rule_is_kept():
    assert chosen(CLOSE, **AS_INIT) == ("learned", 0.1)
    behind = {("all", None): (0.3, 2, 3), ("learned", None): (0.29, 1, 9)}
    assert chosen(behind, **AS_INIT) == ("all", None)


def test_accuracy_is_paid_to_match_the_simple_rule_only_if_a_real_lead_is_left():
    """A difference has a standard error of about 0.01 here."""

    def with_lead(lead):
        less_even = {("all", None): (0.3, 2, 5), ("learned", None): (0.33, 2, 2)}
        return chosen(less_even | {("learned", 0.1): (0.3 + lead, 2, 6)}, **AS_INIT)

    assert with_lead(0.015) == ("learned", 0.1)
    assert with_lead(0.005) == ("all", None)
