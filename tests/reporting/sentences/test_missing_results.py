"""The warnings about empty cells, skipped models and failed grid points."""

from support.verdicts import experiment_with, no_results

from driftcal.evaluation.study_results import StudyResults
from driftcal.evaluation.tuning import Point, Tuning
from driftcal.reporting.sentences import missing_results
from driftcal.rerankers.rerankings import PLAIN


def warnings(points=(), empty=()):
    """Return the warnings where these models and histories had such grid points, or no test."""
    experiment = experiment_with(models=["ease", "p3"], folds=2)
    results = StudyResults(experiment, trial_results={}, segments={}, evaluated_users={})
    results.tunings = {}
    test = no_results(experiment.metrics)
    for model, history in experiment.trials:
        grid = dict(points).get((model, history.name), [Point({}, "ok", 0.1)])
        for fold in experiment.folds:
            results.tunings[model, history, fold] = Tuning(model, "ndcg", grid)
        if (model, history.name) in empty:
            test.add(model, history, [PLAIN], trial_result=None)
    return list(missing_results.warnings(results, test))


def test_a_model_that_was_skipped_at_some_histories_is_not_said_to_be_skipped_at_all():
    skipped, short = [Point({}, problem="no order")], ("ease", "window-2")
    assert warnings() == []
    assert warnings({short: skipped}, [short]) == [
        "ease was skipped in folds 1 and 2, on the last 2 days: no order."
    ]
    assert warnings({short: skipped, ("ease", "all"): skipped}) == [
        "ease was skipped in folds 1 and 2: no order."
    ]


def test_empty_cells_are_reported_with_the_models_that_have_them():
    lead = "Too little data to evaluate in the last 2 days. Those cells are empty for"
    assert warnings(empty=[("p3", "window-2")]) == [f"{lead} p3."]
    assert warnings(empty=[("ease", "window-2"), ("p3", "window-2")]) == [f"{lead} ease and p3."]


def test_failed_grid_points_say_what_they_are_counted_over():
    points = [Point({}, "ok", 0.1), Point({}, "failed", problem="it overflowed")]
    [warning] = warnings({("ease", "all"): points})
    assert warning.startswith("2 of the 6 grid points of ease failed, counted over all histories")
