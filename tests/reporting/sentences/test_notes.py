"""Each note where it must appear, and a near miss where it must not, on made-up results."""

import pytest
from support.verdicts import experiment_with, results_of

from driftcal.config.verdict import VerdictOptions
from driftcal.reporting.sentences.notes import note_sentence
from driftcal.rerankers.rerankings import RerankerKey
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.notes import notes_on
from driftcal.verdict.rule import choose

EXPERIMENT = experiment_with(
    models=["ease", "popularity"],
    windows={"size": "1d", "lengths": [1, 2, 4]},
    rerankers={"trending": {"weight": 1}},
    verdict={"prefer": "miscalibration"},
)
TRENDING = RerankerKey("trending", 1)


def ease(on_all, **by_days):
    """Return ease's NDCG on all history, and on windows that are named like d2."""
    means = {("ease", "all"): on_all} if on_all else {}
    return means | {("ease", f"window-{name[1:]}"): mean for name, mean in by_days.items()}


def notes_of(validation, test=None, noise=0.1, **rule):
    """Return the sentence of each note that applies to these means of NDCG, by its name."""
    evidence = Evidence([results_of(EXPERIMENT, validation, noise)])
    choice = choose(evidence, VerdictOptions(**rule), tolerance=0.1)
    notes = notes_on(choice, evidence, results_of(EXPERIMENT, test or {}, noise), EXPERIMENT)
    return {name: note_sentence(note, EXPERIMENT) for note in notes for name in note.names}


def test_histories_that_are_significantly_worse_are_named():
    assert notes_of(ease(0.3, d1=0.1, d2=0.2, d4=0.305)) == {
        "no_shorter_history_wins": "On validation, no shorter history beats all history "
        "significantly, and some are significantly less accurate: the last 1 and 2 days."
    }


@pytest.mark.parametrize(
    ("noise", "words"), [(0.01, "next to no difference"), (0.1, "too wide to rule out")]
)
def test_no_difference_is_said_only_where_the_intervals_rule_one_out(noise, words):
    notes = notes_of(ease(0.3, d1=0.2995, d2=0.3005), noise=noise)
    assert list(notes) == ["history_makes_no_difference"]
    assert words in notes["history_makes_no_difference"]


def test_one_wide_interval_is_enough_to_leave_a_difference_open():
    notes = notes_of(ease(0.3, d1=(0.3, 0.2), d2=0.3), noise=0.01)
    assert "too wide" in notes["history_makes_no_difference"]


def test_all_history_wins_only_if_every_shorter_one_is_shown_to_lose():
    assert list(notes_of(ease(0.3, d1=0.2, d2=0.25))) == ["all_history_wins"]
    assert list(notes_of(ease(0.3, d1=(0.2, 2), d2=0.25))) == ["no_shorter_history_wins"]


def test_with_several_models_a_note_on_history_says_that_it_is_of_the_best_ones():
    """Popularity itself does better on two days, so the note does not hold for every model."""
    popularity = {("popularity", "all"): 0.1, ("popularity", "window-2"): 0.15}
    alone, words = ease(0.3, d2=0.2), "with the best plain model for each history"
    for means, is_said in ((alone, False), (alone | popularity, True)):
        notes = notes_of(means, ease(0.3, d2=0.4))
        assert (words in notes["all_history_wins"]) == is_said
        assert (words in notes["test_favours_shorter"]) == is_said


def test_nothing_is_said_of_shorter_histories_if_none_was_evaluated():
    assert notes_of(ease(0.3)) == {}


def test_time_matters_only_if_a_shorter_history_beats_all_history():
    assert "time_matters" in notes_of(ease(0.3, d1=0.2, d2=0.4))
    assert "time_matters" not in notes_of(ease(0.3, d1=0.2, d2=0.31))
    assert "time_matters" not in notes_of(ease(None, d1=0.2, d2=0.4))


@pytest.mark.parametrize(
    ("by_days", "names", "words"),
    [
        ({"d1": 0.4, "d2": 0.3}, ["shortest_tried"], "the last 1 day, is the shortest"),
        ({"d1": 0.3, "d2": 0.4}, ["longest_tried"], "the last 2 days, is the longest"),
        ({"d2": 0.4}, ["shortest_tried", "longest_tried"], "is the only one of its kind"),
        ({"d1": 0.3, "d2": 0.4, "d4": 0.3}, [], ""),
    ],
)
def test_a_history_at_the_edge_of_those_evaluated_is_named(by_days, names, words):
    notes = notes_of(ease(0.3, **by_days))
    assert list(notes) == ["time_matters", *names]
    assert all(words in notes[name] for name in names)


def test_no_history_is_called_recommended_where_nothing_is():
    notes = notes_of(ease(0.3, d1=0.4, d2=0.3), require={"ndcg": 0.9})
    assert notes["shortest_tried"].startswith("The nearest setting's history")


@pytest.mark.parametrize(
    ("means", "words"),
    [
        ({("popularity", "all"): 0.3}, "the only model that could be chosen"),
        (ease((0.25, 0)) | {("popularity", "all"): (0.25, 0)}, "no plain model is more accurate"),
        (ease(0.2) | {("popularity", "all"): 0.3}, "no plain model is more accurate"),
        (
            ease(0.3) | {("popularity", "all"): 0.2, ("popularity", "all", TRENDING): 0.4},
            "is recommended, though",
        ),
    ],
)
def test_popularity_is_said_to_win_in_the_way_that_it_did(means, words):
    assert words in notes_of(means)["popularity_wins"]


def test_popularity_that_is_neither_ahead_nor_recommended_gets_no_note():
    means = ease(0.3) | {("popularity", "all"): 0.2}
    assert notes_of(means) == {}
    assert notes_of(means | {("popularity", "all", TRENDING): 0.4}, require={"ndcg": 0.9}) == {}


def test_trending_is_reported_with_its_figures_and_not_as_equal():
    means = ease(0.2, d2=0.4)
    sentence = notes_of(means | {("ease", "all", TRENDING): 0.39})["trending_keeps_up"]
    assert "not significantly less accurate than ease on the last 2 days" in sentence
    assert "(0.390 against 0.400)" in sentence
    assert "trending_keeps_up" not in notes_of(means | {("ease", "all", TRENDING): 0.35})


def test_the_test_period_names_the_histories_on_which_it_points_the_other_way():
    level, ahead = ease(0.3, d1=0.3, d2=0.3), ease(0.3, d1=0.3, d2=0.4)
    assert "these do: the last 2 days." in notes_of(level, ahead)["test_favours_shorter"]
    assert "test_favours_shorter" not in notes_of(level, level) | notes_of(ahead, ahead)
    behind = ease(0.3, d1=0.3, d2=0.2)
    sentence = notes_of(ahead, behind)["test_favours_all"]
    assert "ease on all history beats ease on the last 2 days" in sentence
    assert "test_favours_all" not in notes_of(ahead, level) | notes_of(level, behind)
