"""The sentences of the protocols that give no verdict, and the warnings about missing results."""

import polars as pl
from support.verdicts import experiment_of, scores_of

from driftcal.evaluation.study_results import StudyResults
from driftcal.evaluation.tuning import Point, Tuning
from driftcal.reporting.findings import common
from driftcal.reporting.sentences import holdout


def best_window(lengths, equals=None, mean=0.25):
    experiment = experiment_of(protocol="in_window", windows={"size": "1d", "lengths": lengths})
    row = {"model": "popularity", "history": "window", "length": 2, "reranker": "none"}
    row |= {"segment": "all", "metric": "ndcg", "mean": mean, "indistinguishable": equals}
    return holdout.of_windows(pl.DataFrame([row]), experiment)[0]


def test_the_best_window_says_what_it_was_not_shown_to_beat():
    assert best_window([2, 4]).endswith("the last 2 days (0.250).")
    assert best_window([2]).endswith("(0.250; the only length tried).")
    assert best_window([2, 4], "window-4").endswith(
        "significantly different from the last 4 days)."
    )


def test_no_window_is_called_best_if_none_was_evaluated():
    assert best_window([2, 4], mean=None) == "No window holds enough data to evaluate."


def of_models(precisions, **study):
    """Return the sentences for these precisions, in the order of the study's settings."""
    experiment = experiment_of(protocol="random", **study)
    rows = [
        {"model": model, **reranking.variant._asdict(), "hamming": None, "evenness": None}
        for model in experiment.study.models
        for reranking in experiment.rerankings(model)
    ]
    summary = pl.DataFrame(rows).with_columns(precision=pl.Series(precisions))
    return holdout.of_models(summary, experiment)


def test_a_model_is_the_most_precise_only_if_it_is_ahead_of_another():
    models = ["ease", "p3"]
    assert of_models([0.1, 0.2], models=models) == [
        "The most precise plain model in the test is p3: precision@10 0.200."
    ]
    assert of_models([0.2, 0.2], models=models)[0].startswith("One of the most precise")
    assert of_models([0.2])[0].startswith("The only plain model evaluated is popularity")
    assert of_models([None]) == ["The log holds too little data to evaluate."]


def test_a_re_ranker_has_one_best_setting_whichever_of_its_settings_vary():
    sweep = {"balanced": {"weight": 0, "spread": [1, 2]}}
    assert of_models([0.1, 0.2, 0.3], rerankers=sweep)[1:] == [
        "Of 2 settings of balanced for popularity, none is more precise in the test than "
        "popularity + balanced, spread 2, weight 0: precision@10 0.300, against precision@10 0.100 "
        "for popularity alone."
    ]
    alone = of_models([0.1, 0.2], rerankers={"twra": {"weight": 0.5}})
    assert alone[1].startswith("The only setting of twra for popularity")


def warnings(points=(), empty=()):
    """Return the warnings where these models and histories had such grid points, or no test."""
    experiment = experiment_of(models=["ease", "p3"], folds=2)
    results = StudyResults(experiment, {}, None, None)
    results.tunings = {
        (model, history, fold): Tuning(
            model, "ndcg", dict(points).get((model, history.name), [Point({}, "ok", 0.1)])
        )
        for model, history in experiment.trials
        for fold in experiment.folds
    }
    test = scores_of(experiment, {})
    for model, history in experiment.trials:
        if (model, history.name) in empty:
            test.add(model, history, [experiment.rerankings(model)[0].variant], None)
    return common._warnings(results, test)


def test_a_model_that_was_skipped_at_some_histories_is_not_said_to_be_skipped_at_all():
    skipped, short = [Point({}, problem="no order")], ("ease", "window-2")
    assert warnings() == []
    assert warnings({short: skipped}, [short]) == [
        "ease was skipped in folds 1 and 2, on the last 2 days: no order."
    ]
    assert warnings({short: skipped, ("ease", "all"): skipped}) == [
        "ease was skipped in folds 1 and 2: no order."
    ]


def test_empty_cells_are_told_with_the_models_that_have_them():
    lead = "Too little data to evaluate in the last 2 days. Those cells are empty for"
    assert warnings(empty=[("p3", "window-2")]) == [f"{lead} p3."]
    assert warnings(empty=[("ease", "window-2"), ("p3", "window-2")]) == [f"{lead} ease and p3."]


def test_failed_grid_points_say_what_they_are_counted_over():
    points = [Point({}, "ok", 0.1), Point({}, "failed", problem="it overflowed")]
    [warning] = warnings({("ease", "all"): points})
    assert warning.startswith("2 of the 6 grid points of ease failed, counted over all histories")
