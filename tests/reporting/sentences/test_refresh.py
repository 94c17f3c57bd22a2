"""What is said of refreshing, in the cases where each sentence holds."""

import pytest
from support.verdicts import difference, experiment_with, verdict_of

from driftcal.reporting.sentences import refresh
from driftcal.reporting.sentences.short import short_verdict
from driftcal.verdict.result import ReachShares

EXPERIMENT = experiment_with(refresh={"every": ["6h", "1h"]})


def advising(every="6h", refreshed=0.4, gain=0.3, **more):
    advice = {
        "every": every,
        "chosen_on": "validation",
        "rivals_every": "6h",
        "is_shortest_tried": False,
        "row_ndcg": {"never": refreshed - gain, "6h": refreshed, "1h": None},
        "validation_row_ndcg": {},
        "against_never": difference(gain),
        "against_simple_rule": None,
        "against_blend": None,
    }
    return verdict_of(refreshing=advice | more)


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        (0.3, "4.0 times as accurate: 0.400 against 0.100"),
        (0.08, "25% more accurate"),
        (0.4, "no hit without that"),
        (0.01, "did not confirm"),
        (-0.1, "did not confirm"),
    ],
)
def test_the_step_says_what_refreshing_gained_in_the_test(gain, words):
    [step] = [
        step for step in short_verdict(advising(gain=gain), EXPERIMENT).steps if "fresh" in step
    ]
    assert step.startswith("Refresh the lists every 6 hours")
    assert words in step


def test_advice_against_refreshing_has_its_reason():
    verdict = advising("never", chosen_on="test")
    assert any("not shown to pay" in step for step in short_verdict(verdict, EXPERIMENT).steps)
    reason, values = refresh.how_often(verdict, EXPERIMENT)
    assert reason.startswith("Refreshing the recommended lists is not shown to pay. In the test,")
    assert "rests on the test" in reason
    assert values.endswith("0.100 without refreshing and 0.400 if refreshed every 6 hours.")


@pytest.mark.parametrize(("lead", "count"), [(-0.1, 1), (-0.04, 0), (0.1, 0), (0.4, 0)])
def test_a_warning_needs_another_setting_to_be_ahead_by_more_than_the_tolerance(lead, count):
    verdict = advising(against_blend=difference(lead))
    warnings = list(refresh.refresh_warnings(verdict, [], EXPERIMENT))
    assert len(warnings) == count
    assert all("20% less accurate than blend with no re-ranker" in text for text in warnings)


@pytest.mark.parametrize(
    ("model", "share", "count"), [("ease", 0.5, 1), ("ease", 0.05, 0), ("popularity", 0.5, 0)]
)
def test_a_model_that_learns_nothing_of_many_new_items_gets_a_warning(model, share, count):
    verdict = advising("never")
    verdict.recommended.type = model
    verdict.reach = ReachShares(new_users=0, repeats=0, new_items=share, reachable=1 - share)
    warnings = list(refresh.refresh_warnings(verdict, [], EXPERIMENT))
    assert sum("learns nothing of those" in text for text in warnings) == count
