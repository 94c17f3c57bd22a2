"""The sentences of the protocols that give no verdict."""

import polars as pl
from support.verdicts import experiment_with

from driftcal.reporting.sentences import holdout


def best_window(lengths, indistinguishable=None, mean=0.25):
    experiment = experiment_with(protocol="in_window", windows={"size": "1d", "lengths": lengths})
    row = {"model": "popularity", "history": "window", "length": 2, "reranker": "none"}
    row |= {
        "segment": "all",
        "metric": "ndcg",
        "mean": mean,
        "indistinguishable": indistinguishable,
    }
    return holdout.best_windows(pl.DataFrame([row]), experiment)[0]


def test_the_best_window_says_what_it_was_not_shown_to_beat():
    assert best_window([2, 4]).endswith("the last 2 days (0.250).")
    assert best_window([2]).endswith("(0.250; the only length tried).")
    assert best_window([2, 4], "window-4").endswith(
        "significantly different from the last 4 days)."
    )


def test_no_window_is_called_best_if_none_was_evaluated():
    assert best_window([2, 4], mean=None) == "No window holds enough data to evaluate."


def best_models(precisions, **study):
    """Return the sentences for these precisions, in the order of the study's settings."""
    experiment = experiment_with(protocol="random", **study)
    rows = [
        {"model": model, **reranking.reranker_key._asdict(), "hamming": None, "evenness": None}
        for model in experiment.study.models
        for reranking in experiment.rerankings(model)
    ]
    summary = pl.DataFrame(rows).with_columns(precision=pl.Series(precisions))
    return holdout.best_models(summary, experiment)


def test_a_model_is_the_most_precise_only_if_it_is_ahead_of_another():
    models = ["ease", "p3"]
    assert best_models([0.1, 0.2], models=models) == [
        "The most precise plain model in the test is p3: precision@10 0.200."
    ]
    assert best_models([0.2, 0.2], models=models)[0].startswith("One of the most precise")
    assert best_models([0.2])[0].startswith("The only plain model evaluated is popularity")
    assert best_models([None]) == ["The log holds too little data to evaluate."]


def test_a_re_ranker_has_one_best_setting_whichever_of_its_settings_vary():
    sweep = {"balanced": {"weight": 0, "spread": [1, 2]}}
    assert best_models([0.1, 0.2, 0.3], rerankers=sweep)[1:] == [
        "Of 2 settings of balanced for popularity, none is more precise in the test than "
        "popularity + balanced, spread 2, weight 0: precision@10 0.300, against precision@10 0.100 "
        "for popularity alone."
    ]
    alone = best_models([0.1, 0.2], rerankers={"twra": {"weight": 0.5}})
    assert alone[1].startswith("The only setting of twra for popularity")
