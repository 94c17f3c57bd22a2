"""The short verdict: its first line in every case, its figures, its steps, and the terminal."""

from pathlib import Path

import pytest
from support.verdicts import difference, experiment_with, setting, setting_keys, verdict_of

from driftcal.jobs.final_message import Invocation
from driftcal.reporting.sentences import reach
from driftcal.reporting.sentences.short import short_verdict
from driftcal.reporting.sentences.verdict import verdict_warnings
from driftcal.reporting.summary_text import for_terminal
from driftcal.verdict.result import Difference

LOG = {"path": "log.csv", "user": "u", "item": "i", "time": "t", "event": "e"}
LIVE = {"type": "lists", "path": "live.run"}
STUDY = {
    "dataset": {"interactions": LOG},
    "models": {"ease": {}, "popularity": {}, "live": LIVE},
    "rerankers": {"balanced": {"weight": 0, "spread": [2, 4]}},
}
EXPERIMENT = experiment_with(**STUDY)
AGAINST_LIVE = experiment_with(**STUDY, verdict={"against": "live"})
SIMPLE_RULE = setting("popularity", days=2, ndcg=0.32)
BETTER, UNCLEAR, WORSE = ({"ndcg": difference(mean)} for mean in (0.08, 0.01, -0.1))
SHARES = {"new_users": 0.1, "repeats": 0.2, "new_items": 0.3, "reachable": 0.4}


def short(experiment=EXPERIMENT, newest=BETTER, pooled=None, **overrides):
    """Return the short verdict on a setting with an NDCG of 0.4."""
    keys = {"simple_rule": SIMPLE_RULE, "simple_rule_differences": newest}
    if pooled:
        means = {"ndcg": 0.28}
        keys["over_folds"] = dict.fromkeys(("recommended", "baseline", "simple_rule"), means) | {
            "folds": 3,
            "differences": BETTER,
            "simple_rule_differences": pooled,
        }
    return short_verdict(verdict_of(**keys | overrides), experiment)


@pytest.mark.parametrize(
    ("newest", "pooled", "words"),
    [
        (BETTER, None, "beats the simple rule in accuracy."),
        (WORSE, None, "loses to the simple rule in accuracy."),
        (UNCLEAR, None, "cannot tell whether the recommendation beats the simple rule."),
        ({"ndcg": difference(users=49)}, None, "cannot tell whether"),
        (None, BETTER, "cannot tell whether"),
        (UNCLEAR, BETTER, "beats the simple rule in accuracy."),
        (
            WORSE,
            BETTER,
            "beats the simple rule over 3 test periods, but loses to it in the newest.",
        ),
        (
            BETTER,
            WORSE,
            "loses to the simple rule over 3 test periods, but beats it in the newest.",
        ),
        (WORSE, UNCLEAR, "loses to the simple rule in the newest test period, but not clearly"),
    ],
)
def test_the_first_line_says_whether_the_simple_rule_is_beaten(newest, pooled, words):
    assert words in short(newest=newest, pooled=pooled).answer


def test_the_simple_rule_is_not_compared_with_itself_or_when_there_is_none():
    itself = short(recommended=SIMPLE_RULE)
    assert itself.answer == "The recommendation is the simple rule itself."
    assert itself.reasons[0] == "The recommendation scored 0.320 out of 1 in the test period."
    without = short(newest=None, simple_rule=None)
    assert without.answer.startswith("There is no simple rule to beat")
    assert without.reasons == ["The recommendation scored 0.400 out of 1 in the test period."]


def against_live(differences, with_list=None):
    history = {"history": "outside", "label": "outside lists"}
    rival = setting_keys("live", differences=differences, **history)
    rival["differences_with_list"] = with_list or differences
    return short(AGAINST_LIVE, against=rival, outside={"live": {}})


def test_with_lists_of_today_the_first_line_says_to_switch_or_keep_them():
    assert against_live(BETTER).answer.startswith("Switch: ")
    assert against_live(WORSE).answer.startswith("Keep live: it is clearly more accurate")
    assert against_live(UNCLEAR).answer == "The log cannot tell whether to switch from live."
    assert "live has no lists to test" in short(AGAINST_LIVE).answer
    assert against_live(BETTER).steps[-1] == "Confirm the change with an online test."


def test_lists_that_are_missing_are_no_reason_to_switch():
    verdict = against_live(BETTER, with_list={"ndcg": difference(0.01, users=120)})
    assert verdict.answer.startswith(
        "The log cannot tell whether to switch: the lead is clear only"
    )
    assert "of live is 0 for 80 users who had no list" in verdict.reasons[1]
    assert against_live(BETTER, {"ndcg": difference(users=120)}).answer.startswith("Switch")


@pytest.mark.parametrize(
    ("experiment", "status", "words"),
    [
        (EXPERIMENT, "insufficient_data", "The log cannot tell what beats the simple rule."),
        (AGAINST_LIVE, "insufficient_data", "The log cannot tell whether to switch from live."),
        (EXPERIMENT, "requirements_not_met", "Nothing is recommended: no setting meets"),
        (AGAINST_LIVE, "requirements_not_met", "Keep live: no setting meets"),
    ],
)
def test_without_a_recommendation_there_are_no_steps(experiment, status, words):
    verdict = short(experiment, status=status, recommended=None, reach=SHARES)
    assert verdict.answer.startswith(words)
    assert verdict.steps == []
    assert "covers 40%" in verdict.reasons[-2]


def test_gains_are_shares_of_the_simple_rules_accuracy():
    evenness = Difference(mean=-0.1, ci_low=None, ci_high=None, users=200)
    newest = BETTER | {"miscalibration": difference(-1), "evenness": evenness}
    experiment = experiment_with(models=["ease", "popularity"], folds=3)
    assert short(experiment, newest, pooled=BETTER).reasons == [
        "It was 25% more accurate in the newest test period: 0.400 against 0.320, out of 1.",
        "It matched users' tastes better and showed items less evenly.",
        "Over 3 test periods, each with its own choice, it was 40% more accurate.",
        "The simple rule is the best ordinary model: popularity on the last 2 days.",
    ]
    assert short(newest=WORSE).reasons[0].startswith("It was 20% less accurate")
    assert short(newest={"ndcg": difference(0.4)}).reasons[0].startswith("It was more accurate")


def test_steps_for_a_loser_say_that_they_go_against_the_test():
    assert short(newest=WORSE).reasons[-1] == "To use the recommendation all the same:"
    assert "all the same" not in short(newest=UNCLEAR).reasons[-1]


def test_the_steps_name_the_setting_the_interval_and_the_commands():
    models = {"ease": {"events": ["buy", "cart"]}, "popularity": {}}
    advice = {"every": 3, "loss": 0, "is_longest_tried": True, "loss_by_age": {}}
    assert short(
        experiment_with(**STUDY | {"models": models}),
        recommended=setting(reranker="balanced.spread-2", weight=0),
        retraining=advice,
    ).lines[-3:] == [
        "1. Train ease on all history (buy and cart only), and re-rank with balanced at weight 0 "
        "and spread 2.",
        "2. Make every user's list: driftcal run recommend",
        "3. Retrain at least every 3 days: driftcal run retrain",
    ]
    shipping = experiment_with(**STUDY, ship={"model": "ease", "history": "all"}, horizon=2)
    assert short(shipping).steps[1:] == [
        "Take ship out of the config, and make every user's list: driftcal run recommend",
        "Retrain every 2 days, as the test assumes: driftcal run retrain",
    ]


def test_what_the_accuracy_covers_follows_test_rows_and_the_target():
    assert short(reach=SHARES).reasons[-2:] == [
        "The accuracy covers 40% of what users chose in the test period.",
        "It leaves out new users (10%), repeated choices (20%) and new items (30%).",
    ]
    experiment = experiment_with(**STUDY, test_rows="all", target="buy", repeats="allow")
    assert short(experiment, reach=SHARES | {"repeats": 0, "reachable": 0.6}).reasons[-2:] == [
        "The accuracy covers 90% of what users chose (buy only) in the test period.",
        "It leaves out new users (10%), and counts new items (30%) as misses.",
    ]
    assert "covers" not in " ".join(short(reach=dict.fromkeys(SHARES)).reasons)


def test_many_new_items_get_a_warning_unless_they_are_counted():
    def warnings(experiment, **shares):
        return list(reach.warnings(verdict_of(reach=SHARES | shares), experiment))

    [warning] = warnings(EXPERIMENT)
    assert warning.startswith("New items are 43% of what returning users chose, repeats apart,")
    assert warning.endswith("set test_rows: all")
    assert warnings(EXPERIMENT, new_items=0.06, reachable=0.64) == []
    assert warnings(experiment_with(**STUDY, test_rows="all")) == []


def test_the_terminal_gets_the_short_verdict_and_every_warning():
    summary = "Answer.\n1. Step.\n\nDetail.\n  table\nWarning: one\nWarning: two\n"
    assert for_terminal(summary) == ["Answer.", "1. Step.", "Warning: one", "Warning: two"]
    assert for_terminal("Finding.\nMore.\nWarning: one\n") == ["Finding.", "More.", "Warning: one"]


def test_a_step_has_the_command_for_the_config_that_was_run():
    invocation = Invocation([Path("my study.yaml")], [], None)
    step = short().lines[-1]
    assert invocation.with_own_command(step).endswith(": driftcal run 'my study.yaml' retrain")
    assert invocation.with_own_command("Keep live: it is better.") == "Keep live: it is better."


def test_what_prepare_has_removed_is_not_called_just_new():
    verdict = verdict_of(reach=SHARES, is_filtered=True)
    _, left_out = reach.in_short(verdict, EXPERIMENT)
    assert "new or filtered-out users (10%)" in left_out
    [warning] = reach.warnings(verdict, EXPERIMENT)
    assert warning.startswith("New or filtered-out items are 43%")


def test_a_limit_of_a_simple_rule_that_the_study_lacks_gets_a_warning():
    experiment = experiment_with(**STUDY, verdict={"require": {"ndcg": "simple_rule"}})
    [warning] = verdict_warnings(verdict_of(simple_rule=None), experiment)
    assert "limit on ndcg under verdict.require has no effect" in warning
    assert not list(verdict_warnings(verdict_of(simple_rule=SIMPLE_RULE), experiment))
