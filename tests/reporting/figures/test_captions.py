"""Each sentence of a caption, in a study where it holds and in a like one where it does not."""

import pytest
from support.project import config
from support.reports import experiment_of, study_files

from driftcal.reporting.figures.comparison import shared_axis_label
from driftcal.reporting.figures.registry import FIGURES
from driftcal.reporting.report.explainer import glossary

RANDOM = {"protocol": "random"}
ONE_LENGTH = {"protocol": "in_window", "windows": {"size": "1d", "lengths": [2]}}
TWO_LENGTHS = {"protocol": "in_window", "windows": {"size": "1d", "lengths": [2, 4]}}
NO_CATEGORIES = {
    "dataset": {"interactions": {"path": "log.csv", "user": "u", "item": "i", "time": "t"}}
}
OVER_USERS = "Bands or bars are 95% intervals over users."
HOLLOW = "Hollow marks are re-ranked."
BEST_HISTORY = "its best history by NDCG@10 in the validation period"


def twra(*weights, **more):
    return {"rerankers": {"twra": {"weight": list(weights), **more}}}


def laid_out(**figure):
    return {"paper": {"figures": {"own": figure}}}


# The figure, the words, a study whose caption has them, and a study whose caption does not.
CASES = [
    ("paper own", OVER_USERS, laid_out(panels=["ndcg"]), laid_out(panels=["evenness"])),
    ("paper own", "95%", laid_out(x="history"), laid_out(x="evenness")),
    (
        "paper own",
        "There is no interval for a metric of all lists together (Evenness).",
        laid_out(panels=["ndcg", "evenness"]),
        laid_out(panels=["ndcg", "recall"]),
    ),
    ("paper own", "the 95% interval is over seeds", laid_out() | {"seeds": 2}, laid_out()),
    ("paper own", "There is no interval", laid_out(), laid_out() | {"seeds": 2}),
    ("paper own", HOLLOW, twra(0.1) | laid_out(), twra(0.1) | laid_out(rows=["popularity"])),
    ("paper own", HOLLOW, twra(0.1) | laid_out(), twra(0.1) | laid_out(x="history")),
    ("paper own", BEST_HISTORY, laid_out(), laid_out(x="history")),
    ("paper own", "best history", laid_out(), laid_out() | {"models": ["blend"]}),
    ("paper own", "by miscalibration on the test rows", laid_out() | TWO_LENGTHS, laid_out()),
    (
        "paper own",
        "a point at 0 is its model alone",
        twra(0.1, 0.3) | laid_out(x="weight"),
        twra(0.3, 0) | laid_out(x="weight"),
    ),
    (
        "paper own",
        "starts at its model alone",
        twra(0.1, 0.3) | laid_out(x="evenness"),
        twra(0, 0.3) | laid_out(x="evenness"),
    ),
    (
        "paper own",
        "A line joins a re-ranker's values of weight, in order.",
        twra(0.1, 0.3) | laid_out(x="evenness"),
        twra(0.1) | laid_out(x="evenness"),
    ),
    ("paper own", "for each method", laid_out(), laid_out(caption="Mine.")),
    ("models", HOLLOW, RANDOM | twra(0.1), RANDOM),
    ("calibration popularity", "A star marks the best mean", TWO_LENGTHS, ONE_LENGTH),
    ("segments popularity", "A star marks each third's lowest mean", TWO_LENGTHS, ONE_LENGTH),
    ("change popularity", "and miscalibration", TWO_LENGTHS, TWO_LENGTHS | NO_CATEGORIES),
    ("history", "on the test rows", TWO_LENGTHS, {}),
    ("history", "in the test period.", {}, {"folds": 2}),
    ("history", "in the test period of the newest fold", {"folds": 2}, {}),
    ("history", "The verdict has a rule of its own", {}, TWO_LENGTHS),
    ("history", "each model's best mean", TWO_LENGTHS, {}),
    ("history", "star", {}, {"models": ["blend"]}),
    ("history", "star", TWO_LENGTHS, ONE_LENGTH),
    ("weights twra", "Weight 0 was not tried", twra(0.1), twra(0, 0.1)),
    ("weights twra", BEST_HISTORY, twra(0.1), twra(0.1) | RANDOM),
    ("ranks popularity", "for the first seed", RANDOM | {"seeds": 2}, RANDOM),
    (
        "signals blend",
        "in the newest fold",
        {"models": ["blend"], "folds": 2},
        {"models": ["blend"]},
    ),
    ("drift", "of the newest fold", {"folds": 2}, {}),
]


def caption(figure, study):
    kind, _, subject = figure.partition(" ")
    return FIGURES[kind](study_files(config(**study)), subject).caption()


@pytest.mark.parametrize(
    ("figure", "words", "holds", "near_miss"),
    CASES,
    ids=[f"{figure}: {words}" for figure, words, *_ in CASES],
)
def test_a_caption_has_a_sentence_only_where_it_holds(figure, words, holds, near_miss):
    assert words in caption(figure, holds)
    assert words not in caption(figure, near_miss)


def meanings(baseline_history=None, **study):
    return glossary(experiment_of(config(**study)), baseline_history)


def test_the_glossary_speaks_of_periods_only_where_the_log_is_cut_by_time():
    assert "period before a test period" in meanings()["validation"]
    assert "period" not in meanings(**RANDOM)["validation"]
    assert {"test period", "fold"} <= meanings().keys() - meanings(**RANDOM).keys()


def test_the_glossary_does_not_promise_that_no_choice_has_seen_the_test_period():
    """The advice on retraining rests on that period where the log is too short for validation."""
    assert "choice" not in meanings(retraining={"ages": [1]})["test period"]


def test_the_baseline_is_explained_by_the_history_that_it_has():
    assert "models on all history" in meanings("all history")["baseline"]
    assert "all history" not in meanings("a learned mix of histories")["baseline"]
    assert "baseline" not in meanings()


def test_a_label_that_is_also_a_term_gets_no_meaning():
    assert "baseline" not in meanings("all history", models={"baseline": {"type": "popularity"}})
    assert "popular" in meanings("all history", models={"mine": {"type": "popularity"}})["mine"]


def test_an_axis_of_several_studies_has_a_unit_only_if_they_share_it():
    bits, other = (experiment_of(config(calibration={"base": base})) for base in (2, 10))
    assert shared_axis_label([bits, bits], "miscalibration", None) == "Miscalibration (bits)"
    assert (
        shared_axis_label([bits, other], "miscalibration", None) == "Miscalibration (units differ)"
    )
