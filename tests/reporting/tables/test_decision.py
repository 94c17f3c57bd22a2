"""How sure a change is said to be, and how its numbers are written."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.verdicts import (
    difference,
    experiment_with,
    no_results,
    setting,
    trial_result_of,
    verdict_of,
)

from driftcal.protocols.histories.base import ALL
from driftcal.reporting import wording
from driftcal.reporting.sentences.most_shown import most_shown_item
from driftcal.reporting.tables import decision
from driftcal.rerankers.rerankings import PLAIN
from driftcal.verdict.differences import Comparison, differences
from driftcal.verdict.result import Difference

EXPERIMENT = experiment_with()
METRICS = EXPERIMENT.metrics


def ndcg_difference(gains):
    """Return the difference between two settings, of which one gives each user so much more."""
    test = no_results(METRICS, len(gains))
    old_values = np.full((len(METRICS.per_user), len(gains)), 0.25)
    test.add("new", ALL, [PLAIN], trial_result_of(old_values + gains))
    test.add("old", ALL, [PLAIN], trial_result_of(old_values))
    new, old = test.settings
    return differences([Comparison(test, new, old)])["ndcg"]


@pytest.mark.parametrize("gain", [0.5, -0.1])
@pytest.mark.parametrize("differing", [1, 2])
def test_one_or_two_users_who_differ_are_no_clear_change(differing, gain):
    for users in range(95, 115):
        change = ndcg_difference(np.where(np.arange(users) < differing, gain, 0))
        assert (change.ci_low if gain > 0 else change.ci_high) == 0
        assert decision.reading(change, lower_is_better=False, min_users=50) == "no clear change"


def test_a_change_is_clear_only_if_the_paired_test_agrees():
    even = np.array([0.1] * 5 + [0] * 95)
    uneven = np.array([0.01] * 4 + [0.5] + [0] * 95)
    for gains, words in ((even, "clearly better"), (uneven, "no clear change")):
        change = ndcg_difference(gains)
        assert change.ci_low > 0
        assert change.p == pytest.approx(stats.ttest_1samp(gains, 0).pvalue)
        assert decision.reading(change, lower_is_better=False, min_users=50) == words


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (difference(-0.1, users=50), "clearly better"),
        (difference(0.1, users=50), "clearly worse"),
        (difference(-0.1, users=49), "too few users to tell"),
        (difference(-0.01), "no clear change"),
        (difference(0), "no clear change"),
        (Difference(mean=0, ci_low=0, ci_high=0, users=50, p=1), "the same"),
        (Difference(mean=1e-17, ci_low=None, ci_high=None, users=50), "the same"),
        (Difference(mean=1e-5, ci_low=None, ci_high=None, users=50), "worse, not tested"),
    ],
)
def test_the_reading_of_a_metric_where_less_is_better(change, words):
    assert decision.reading(change, lower_is_better=True, min_users=50) == words


def test_each_metric_needs_the_least_number_of_users():
    verdict = verdict_of(
        differences={"ndcg": difference(), "miscalibration": difference(-1, 2), "evenness": None}
    )
    rows = decision.table(verdict, EXPERIMENT, "baseline").select("users", "reading").rows()
    assert rows == [(200, "clearly better"), (2, "too few users to tell")]


def test_the_file_compares_with_the_reference_and_readers_see_the_simple_rule():
    simple_rule = setting(days=2, ndcg=0.35)
    verdict = verdict_of(
        simple_rule=simple_rule, simple_rule_differences={"ndcg": difference(0.05)}
    )

    def row(verdict, reference):
        table = decision.table(verdict, EXPERIMENT, reference)
        return table.select("compared_with", "before", "change", "simple_rule", "baseline").row(0)

    assert row(verdict, "baseline") == ("baseline", 0.3, 0.1, 0.35, 0.3)
    assert row(verdict, "simple_rule") == ("simple_rule", 0.35, 0.05, 0.35, 0.3)
    assert row(verdict_of(), "simple_rule") == ("baseline", 0.3, 0.1, None, 0.3)
    header, accuracy = decision.readable(verdict, EXPERIMENT)
    assert (header[1], accuracy[1]) == ("simple rule", "0.350")


def test_rounding_never_turns_some_into_none_or_all():
    shares = [0, 0.004, 0.006, 0.994, 0.996, 1]
    assert list(map(wording.percent, shares)) == ["0%", "under 1%", "1%", "99%", "over 99%", "100%"]
    changes = [-1e-17, -0.00004, 0.0004, 0.0006]
    assert list(map(wording.signed, changes)) == ["0.000", "-0.00004", "+0.0004", "+0.001"]


def test_an_item_is_the_most_shown_only_if_no_other_is_shown_as_often():
    def sentences(*shares):
        shown = pl.DataFrame({"item": ["a", "b"], "name": None, "share": shares})
        return list(most_shown_item(shown, "the lists"))

    assert sentences(0.999, 0.5) == ["The most-shown item, 'a', is in over 99% of the lists."]
    assert sentences(1.0, 1.0) == ["One of the most-shown items, 'a', is in 100% of the lists."]


def test_a_chain_is_worded_whole_with_each_main_setting():
    sweep = {"weight": 0, "spread": 2, "after": {"type": "twra", "weight": 0.5}}
    chained = experiment_with(rerankers={"balanced": sweep}).rerankings("popularity")[-1]
    words = "twra at weight 0.5, then balanced at weight 0 and spread 2"
    assert wording.reranking_phrase(chained) == words
