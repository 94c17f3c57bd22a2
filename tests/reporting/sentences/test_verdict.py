"""Each sentence of the verdict where it must appear, and a near miss where it must not."""

import pytest
from support.verdicts import (
    difference,
    experiment_with,
    results_of,
    setting,
    setting_keys,
    text_of,
    verdict_of,
)

from driftcal.models.ablations import WITHOUT_TIME
from driftcal.protocols.samples.outliers import LateRows
from driftcal.reporting.sentences.verdict import verdict_warnings
from driftcal.verdict import signals
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.result import AblationLoss, Difference

STUDY = {
    "models": ["ease", "popularity", "blend"],
    "windows": {"size": "1d", "lengths": [2, 4]},
    "rerankers": {"balanced": {"weight": 0, "spread": [2, 4]}},
    "verdict": {"prefer": "miscalibration"},
}
EXPERIMENT = experiment_with(**STUDY)
SPREAD_2 = {"reranker": "balanced.spread-2", "weight": 0}
COUNTS = {"users": 60, "validation_users": 60}
TOO_FEW = {"status": "insufficient_data", **COUNTS}
NO_FLAWS = dict.fromkeys(
    ("users_without_list", "unknown_items", "hidden_items", "later_users", "later_items"), 0
)


def decided(*names, **overrides):
    """Return the decision of a segment or a fold that chose this setting."""
    return {"status": "ok", **COUNTS, "ndcg": 0.3, "baseline_ndcg": 0.3} | setting_keys(
        *names, **overrides
    )


def test_the_first_sentence_names_the_setting():
    assert text_of(EXPERIMENT).startswith("Train ease on the last 2 days, with no re-ranker.\n")
    assert text_of(EXPERIMENT, recommended=setting(**SPREAD_2)).startswith(
        "Train ease on all history, and re-rank with balanced at weight 0 and spread 2.\n"
    )


def test_late_rows_are_blamed_only_if_the_test_period_is_thin():
    late = LateRows("late rows stretch the log", "2024-01-30")
    nothing = {"recommended": None, "baseline": None, "notes": ["too_few_users"]}
    assert "The cause may be that late rows" in text_of(EXPERIMENT, late, users=3, **nothing)
    assert "late rows" not in text_of(EXPERIMENT, late, validation_users=3, **nothing)
    assert text_of(EXPERIMENT, **nothing | {"notes": []}).startswith("No model could be fitted")


def test_each_aim_says_whether_it_was_tested_and_on_how_many_users():
    def text_with(users):
        evenness = Difference(mean=0.1, ci_low=None, ci_high=None, users=200)
        differences = {
            "ndcg": difference(),
            "miscalibration": difference(-1, users),
            "evenness": evenness,
        }
        return text_of(EXPERIMENT, differences=differences)

    assert "taste match is clearly better and spread is better (not tested)." in text_with(200)
    assert "taste match is clearly better on 50 users and" in text_with(50)
    assert "taste match has too few users to tell (2) and" in text_with(2)


@pytest.mark.parametrize(("users", "is_too_few"), [(49, True), (50, False)])
def test_every_other_comparison_says_when_its_users_are_too_few(users, is_too_few):
    differences = {"ndcg": difference(), "miscalibration": difference(-1, users)}
    means = {"ndcg": 1, "miscalibration": 1}
    lines = text_of(
        EXPERIMENT,
        history_effect=differences,
        over_folds={
            "folds": 2,
            "recommended": means,
            "baseline": means,
            "differences": differences,
        },
        against=setting_keys(
            "live", differences=differences, differences_with_list={"ndcg": difference(users=users)}
        ),
        outside={"live": NO_FLAWS},
    ).splitlines()
    for start in ("Against live", f"On the {users} users with", "Over the", "In the test period"):
        [line] = (line for line in lines if line.startswith(start))
        assert ("too few users to tell" in line) == is_too_few


def test_only_outside_lists_get_the_caveat_about_live_systems():
    rival = setting_keys("popularity", differences={"ndcg": difference()})
    text = text_of(EXPERIMENT, against=rival)
    assert "Against popularity on all history in the test period, accuracy is clearly" in text
    assert "online test" not in text
    assert "online test" in text_of(EXPERIMENT, against=rival, outside={"popularity": NO_FLAWS})


def test_a_setting_without_test_values_is_compared_with_nothing():
    assert "too little data" not in text_of(EXPERIMENT)
    assert "to evaluate that setting" in text_of(EXPERIMENT, recommended=setting(ndcg=None))
    assert "to evaluate the baseline of ease" in text_of(EXPERIMENT, baseline=setting(ndcg=None))


def test_the_baseline_is_not_compared_with_itself():
    text = text_of(EXPERIMENT, recommended=setting())
    assert "is the baseline. On the 200 users of the test period, NDCG@10 is 0.300." in text
    assert "is the baseline" not in text_of(EXPERIMENT)


@pytest.mark.parametrize(
    ("validation", "test", "is_said"), [(0.4, 0.29, True), (0.4, 0.3, False), (0.3, 0.29, False)]
)
def test_a_gain_that_turned_into_a_loss_is_said(validation, test, is_said):
    text = text_of(EXPERIMENT, recommended=setting(days=2, valid_ndcg=validation, ndcg=test))
    assert ("but is below it in the test period" in text) == is_said


def test_missed_limits_say_which_histories_were_allowed_and_show_the_miss():
    missed = [{"metric": "coverage", "value": 0.49996, "wanted": 0.5}]
    text = text_of(EXPERIMENT, recommended=None, nearest=setting(), shortfalls=missed)
    assert "on all history, or on a history that beats it significantly, so nothing" in text
    assert "its coverage is 0.49996 against a limit of 0.50000." in text
    assert "No setting meets" not in text_of(EXPERIMENT)


@pytest.mark.parametrize(("cost", "change"), [(0.1, "-0.100"), (-0.02, "+0.020")])
def test_a_missed_aim_gives_no_reason_that_was_not_worked_out(cost, change):
    missed = {"metric": "miscalibration", "value": 3, "wanted": 2}
    assert (
        "is worse than the baseline in miscalibration: 3.000 against 2.000. That aim is met by "
        f"ease on all history, which changes NDCG@10 by {change}."
    ) in text_of(EXPERIMENT, shortfalls=[missed | {"met_by": setting(), "ndcg_cost": cost}])


def test_pooled_validation_is_said():
    assert "means over the validation periods of 3 folds" in text_of(
        EXPERIMENT, validation_periods=3
    )
    assert "means over" not in text_of(EXPERIMENT)


def test_the_most_accurate_setting_is_named_and_outside_lists_are_not_in_that_race():
    chosen = verdict_of().recommended
    assert "on validation is the recommended one." in text_of(EXPERIMENT, most_accurate=chosen)
    text = text_of(EXPERIMENT, most_accurate=setting(), outside={"live": NO_FLAWS})
    assert "on validation, outside lists apart, is ease on all history with no re-ranker." in text


def loss(share, is_significant=True):
    return AblationLoss(
        share=share,
        is_significant=is_significant and share > 0,
        is_significant_gain=is_significant and share < 0,
    )


def text_with_blend(without=(), by_length=(), **overrides):
    by_length = dict(by_length)
    learning = {
        "model": "blend",
        "without": dict(without),
        "windows_needed": signals.windows_needed(by_length),
        "lengths_tried": list(by_length),
        "loss_by_length": by_length,
    }
    return text_of(EXPERIMENT, learning=learning, **overrides)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (-0.015, "5% lower without time."),
        (0.015, "5% higher without time."),
        (-0.0003, "under 1% lower without time (not significant)."),
        (0, "no lower without time (not significant)."),
    ],
)
def test_a_signal_that_does_harm_is_reported_as_plainly_as_one_that_helps(change, words):
    results = results_of(EXPERIMENT, {("blend", "learned"): 0.3})
    [blend] = results.settings
    noise = [0.01, -0.01] * 100
    ablated = results.per_dataset_user(blend, "ndcg") + change + noise
    results.ablations(blend)[WITHOUT_TIME] = ablated
    time_loss = signals.ablation_loss(Evidence([results]), blend, WITHOUT_TIME)
    assert time_loss.is_significant == (change == -0.015)
    assert f"the NDCG@10 of blend is {words}" in text_with_blend({"time": time_loss})


@pytest.mark.parametrize(
    ("by_length", "words"),
    [
        ({2: loss(0.2), 4: loss(0.02, False)}, "Keep the last 4 days for blend: "),
        ({2: loss(-0.1), 4: loss(0.02, False)}, "Keep the last 2 days for blend: "),
        ({2: loss(0), 4: loss(0.02)}, "is 2% lower on the last 4 days alone"),
        ({4: loss(0.04, False)}, "is 4% lower (not significant) on the last 4 days alone"),
        ({}, "Keep all history for blend: it was not tried on less."),
    ],
)
def test_the_history_to_keep_comes_with_what_was_shown(by_length, words):
    assert words in text_with_blend(by_length=by_length)


def test_pooled_validation_says_which_tests_of_blend_were_not_pooled():
    assert "only that of time uses them all" in text_with_blend(validation_periods=2)
    assert "only that of time" not in text_with_blend() + text_of(EXPERIMENT, validation_periods=2)


def test_a_default_history_and_an_untested_gap_are_not_called_best_or_equal():
    text = text_with_blend(
        best_histories={"ease": setting()}, equally_good=[setting_keys(days=4), setting_keys()]
    )
    assert "train ease on all history. A model keeps all history unless" in text
    assert (
        "not significantly less accurate with another history: the last 4 days; all history."
        in text
    )
    assert "other than blend" not in text_with_blend()
    assert "with another history" not in text_with_blend()


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (
            decided(),
            decided(),
            "chooses all history for every segment. It keeps all history unless",
        ),
        (decided(days=2), decided(days=2), "chooses the last 2 days for every segment.\n"),
        (decided(days=2), decided(), "the last 2 days for low; it chooses all history for high."),
        (decided(days=2), TOO_FEW, "the last 2 days for low; it finds too few users for high.\n"),
        (TOO_FEW, TOO_FEW, "the verdict's rule finds too few users for every segment.\n"),
    ],
)
def test_segments_are_said_to_choose_and_not_to_do_best(low, high, words):
    text = text_of(EXPERIMENT, segments={"low": low, "high": high})
    assert words in text
    assert "best" not in text


@pytest.mark.parametrize(
    ("folds", "agree", "sentence"),
    [
        (
            [decided(days=2), decided(days=2)],
            True,
            "Every earlier fold agrees on the history: folds 2 and 3 chose the same model, history "
            "and re-ranker setting.",
        ),
        (
            [decided(days=2, **SPREAD_2), decided("popularity", 2)],
            True,
            "Every earlier fold agrees on the history: fold 2 chose the same model and history, "
            "but with balanced at weight 0 and spread 2; fold 3 chose popularity on the last 2 "
            "days with no re-ranker.",
        ),
        (
            [decided(days=4), TOO_FEW],
            True,
            "Every earlier fold that made a choice chose the recommended history or one that is "
            "not significantly less accurate: fold 2 chose ease on the last 4 days with no "
            "re-ranker; fold 3 had too little data.",
        ),
        (
            [decided()],
            False,
            "Not every earlier fold agrees on the history: fold 2 chose ease on all history with "
            "no re-ranker.",
        ),
        ([TOO_FEW], None, "No earlier fold could make a choice: fold 2 had too little data."),
        ([], None, "With one fold this rests on a single period: set folds to check earlier ones."),
    ],
)
def test_folds_agree_on_the_history_alone_and_their_other_choices_are_named(folds, agree, sentence):
    numbered = [fold | {"fold": number} for number, fold in enumerate(folds, 2)]
    assert text_of(EXPERIMENT, folds=numbered, folds_agree=agree).splitlines()[-1] == sentence


def text_with_retraining(every, loss=0, is_longest_tried=False, chosen_on="validation", **study):
    advice = {"every": every, "loss": loss, "is_longest_tried": is_longest_tried}
    advice |= {"chosen_on": chosen_on, "loss_by_age": {1: 0.001, 2: -0.04}}
    return text_of(
        experiment_with(**STUDY, retraining={"ages": [1, 2]}, **study), retraining=advice
    )


def test_retraining_says_what_its_loss_is_relative_to_and_in_which_period():
    assert (
        "Retrain at least every 2 days. In the validation period, that loses 2% of the NDCG@10 on "
        "average relative to retraining every 1 day, and retraining every 3 days loses more than "
        "the tolerance of 2.5%.\nIn the test period, the NDCG@10 of the lists is under 1% lower if "
        "they are made 1 day earlier and 4% higher if 2 days earlier.\n"
    ) in text_with_retraining(2, 0.02, tolerance=0.025)
    assert "In the newest validation period, retraining every 2 days loses" in text_with_retraining(
        1, folds=2
    )
    assert "In the test period, retraining every 2 days loses" in text_with_retraining(
        1, chosen_on="test"
    )


def test_retraining_does_not_blame_the_tolerance_where_no_longer_interval_was_tried():
    text = text_with_retraining(3, -0.01, True)
    assert "that loses none of the NDCG@10" in text
    assert "No longer interval was tried." in text
    assert "tolerance" not in text
    assert "no age that was measured reaches a horizon" in text_with_retraining(
        4, 0, True, horizon=4
    )


def test_missing_advice_on_retraining_is_said_only_if_it_was_asked_for():
    assert "no advice on retraining" in text_of(experiment_with(**STUDY, retraining={"ages": 1}))
    assert "retrain" not in text_of(EXPERIMENT).lower()


def test_flaws_of_outside_lists_count_entries_and_not_distinct_items():
    def warnings_with(**counts):
        return list(verdict_warnings(verdict_of(outside={"live": NO_FLAWS | counts}), EXPERIMENT))

    assert warnings_with() == []
    assert warnings_with(users_without_list=1, unknown_items=1200, hidden_items=1) == [
        "In the test period, the lists of live have 1 missing list (scored 0 in accuracy), 1,200 "
        "recommendations of an item that was unknown at the cut-off (never a hit) and 1 "
        "recommendation of an item that the user had already (dropped)."
    ]


def test_only_ids_from_after_the_cut_off_raise_a_doubt_about_the_date_of_outside_lists():
    def warnings_with(**counts):
        verdict = verdict_of(outside={"live": NO_FLAWS | counts})
        return " ".join(verdict_warnings(verdict, EXPERIMENT))

    assert "they name 2 users and 1 item that the log" in warnings_with(
        later_users=2, later_items=1
    )
    assert "made after the cut-off" not in warnings_with(unknown_items=1)


def test_a_rival_without_lists_is_said_to_be_compared_with_nothing():
    experiment = experiment_with(**STUDY | {"verdict": {"against": "popularity"}})
    assert list(verdict_warnings(verdict_of(), experiment)) == [
        "popularity has no lists in the test period, so nothing is compared with it."
    ]
    compared = verdict_of(against=setting_keys("popularity", differences={"ndcg": difference()}))
    assert list(verdict_warnings(compared, experiment)) == []
