"""How sure a change is said to be, and how its numbers are written."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.verdicts import experiment_of, gap, verdict_of

from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.trial_result import TrialResult
from driftcal.protocols.histories.base import ALL
from driftcal.reporting import wording
from driftcal.reporting.tables import decision
from driftcal.rerankers.variants import PLAIN
from driftcal.verdict.decide import differences
from driftcal.verdict.result import Difference

PROTOCOL = experiment_of()


def ndcg_gap(gains):
    """Return the difference between two settings, of which one gives each user so much more."""
    users, metrics = len(gains), PROTOCOL.metrics
    scores = SplitResults(metrics, np.zeros((1, users), np.int8))
    for model, values in (("new", 0.25 + gains), ("old", np.full(users, 0.25))):
        per_user = np.tile(values, (1, len(metrics.per_user), 1))
        lists = np.zeros((1, 1, users, 1), int)
        scores.add(
            model, ALL, [PLAIN], TrialResult(np.arange(users), per_user, lists, np.array(10))
        )
    return differences([(scores, *scores.settings)])["ndcg"]


@pytest.mark.parametrize("gain", [0.5, -0.1])
@pytest.mark.parametrize("differing", [1, 2])
def test_one_or_two_users_who_differ_are_no_clear_change(differing, gain):
    for users in range(95, 115):
        found = ndcg_gap(np.where(np.arange(users) < differing, gain, 0))
        assert (found.ci_low if gain > 0 else found.ci_high) == 0
        assert decision.reading(found, False, 50) == "no clear change"


def test_a_change_is_clear_only_if_the_paired_test_agrees():
    even, uneven = (np.append(gains, np.zeros(95)) for gains in ([0.1] * 5, [0.01] * 4 + [0.5]))
    for gains, words in ((even, "clearly better"), (uneven, "no clear change")):
        found = ndcg_gap(gains)
        assert found.ci_low > 0
        assert found.p == pytest.approx(stats.ttest_1samp(gains, 0).pvalue)
        assert decision.reading(found, False, 50) == words


@pytest.mark.parametrize(
    ("difference", "words"),
    [
        (gap(-0.1, users=50), "clearly better"),
        (gap(0.1, users=50), "clearly worse"),
        (gap(-0.1, users=49), "too few users to tell"),
        (gap(-0.01), "no clear change"),
        (gap(0), "no clear change"),
        (Difference(mean=0, ci_low=0, ci_high=0, users=50, p=1), "the same"),
        (Difference(mean=1e-17, ci_low=None, ci_high=None, users=50), "the same"),
        (Difference(mean=1e-5, ci_low=None, ci_high=None, users=50), "worse, not tested"),
    ],
)
def test_the_reading_of_a_metric_where_less_is_better(difference, words):
    assert decision.reading(difference, True, 50) == words


def test_each_metric_needs_the_least_number_of_users():
    verdict = verdict_of(
        differences={"ndcg": gap(), "miscalibration": gap(-1, 2), "evenness": None}
    )
    rows = decision.table(verdict, PROTOCOL.metrics, 50).select("users", "reading").rows()
    assert rows == [(200, "clearly better"), (2, "too few users to tell")]


def test_rounding_never_turns_some_into_none_or_all():
    shares = [0, 0.004, 0.006, 0.994, 0.996, 1]
    assert list(map(wording.percent, shares)) == ["0%", "under 1%", "1%", "99%", "over 99%", "100%"]
    changes = [-1e-17, -0.00004, 0.0004, 0.0006]
    assert list(map(wording.signed, changes)) == ["0.000", "-0.00004", "+0.0004", "+0.001"]


def test_an_item_is_the_most_shown_only_if_no_other_is_shown_as_often():
    def said(*shares):
        shown = pl.DataFrame({"item": ["a", "b"], "name": None, "share": shares})
        return wording.leading_item(shown, "the lists")

    assert said(0.999, 0.5) == ["The most-shown item, 'a', is in over 99% of the lists."]
    assert said(1.0, 1.0) == ["One of the most-shown items, 'a', is in 100% of the lists."]


def test_a_chain_is_worded_whole_with_each_main_setting():
    sweep = {"weight": 0, "spread": 2, "after": {"type": "twra", "weight": 0.5}}
    chained = experiment_of(rerankers={"balanced": sweep}).rerankings("popularity")[-1]
    words = "twra at weight 0.5, then balanced at weight 0 and spread 2"
    assert wording.reranking_phrase(chained) == words
