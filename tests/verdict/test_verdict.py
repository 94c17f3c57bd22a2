"""Verdicts on synthetic logs whose truth is known."""

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import Project, config

EASE = {"ease": {"regularization": 100}}


@pytest.mark.slow
def test_without_drift_the_verdict_is_all_history(tmp_path):
    """The longer histories are nearly all of it, so that noise often puts one of them first."""
    log = {"users": 300, "items": 200, "interactions": 15_000, "days": 28, "drift": 0}
    windows = {"size": "1d", "lengths": [2, 8, 20, 24], "half_lives": [8, 32]}
    histories = []
    for seed in range(20):
        project = Project(tmp_path / str(seed))
        project.compute(config({"synthetic": log | {"seed": seed}}, windows=windows, models=EASE))
        histories.append(project.verdict()["recommended"]["history"])
    assert histories.count("all") >= 18


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("switch", "horizon"), [(5, 1), (8, 1), (7, 2)])
def test_the_best_length_reaches_back_to_the_switch(project, switch, horizon, seed):
    dataset = {"synthetic": {"switch": switch, "seed": seed}}
    project.compute(
        config(dataset, windows={"size": "1d", "lengths": 10}, horizon=horizon, models=EASE)
    )
    tested = project.table("metrics").filter(history="window", metric="ndcg", segment="all")
    assert abs(tested.sort("mean")["length"][-1] - (switch - horizon)) <= 1
    verdict = project.verdict()
    assert verdict["recommended"]["history"] == "window"
    # The validation period starts two horizons before the end, and so this far after the switch.
    as_good = [history["length"] for history in (verdict["recommended"], *verdict["equally_good"])]
    assert switch - 2 * horizon in as_good
    assert verdict["history_effect"]["ndcg"]["ci_low"] > 0
    gain = verdict["recommended"]["ndcg"] - verdict["baseline"]["ndcg"]
    assert verdict["differences"]["ndcg"]["mean"] == pytest.approx(gain)


@pytest.mark.parametrize(("switch", "length"), [(4, 2), (7, 5)])
def test_the_length_that_ends_at_the_switch_is_recommended(project, switch, length):
    windows = {"size": "1d", "lengths": [1, length, 11]}
    project.compute(config({"synthetic": {"switch": switch}}, windows=windows, models=EASE))
    recommended = project.verdict()["recommended"]
    assert (recommended["history"], recommended["length"]) == ("window", length)


def test_too_few_users_recommend_nothing(project):
    verdict = project.compute(config(min_users=500) | {"figures": {"dpi": 50}}, "all").verdict()
    assert (verdict["status"], verdict["recommended"]) == ("insufficient_data", None)
    assert f"{verdict['users']} in the test period" in verdict["sentences"][0]


def test_an_edge_small_segments_and_the_folds_are_reported(project):
    dataset = {"synthetic": {"users": 140, "interactions": 14_000, "switch": 6}}
    verdict = project.compute(
        config(dataset, windows={"size": "1d", "lengths": [1, 3]}, models=EASE, folds=2)
    ).verdict()
    assert verdict["notes"] == ["longest_tried"]
    assert verdict["folds_agree"] is True
    assert {segment["status"] for segment in verdict["segments"].values()} == {"insufficient_data"}
    assert project.table("folds").select("fold", "split").n_unique() == 4


@pytest.mark.parametrize(
    ("models", "note"), [(EASE, "trending_keeps_up"), (["popularity"], "popularity_wins")]
)
def test_item_trends_are_distinguished_from_taste_drift(project, models, note):
    """Tastes stay, but five days before the end a new catalogue replaces the old."""
    rows = synthetic(drift=0, users=400, items=120, interactions=16_000, days=14)
    season = pl.when(pl.col("time").dt.day() > 9).then(pl.lit("new-")).otherwise(pl.lit(""))
    dataset = saved(project.folder, rows.with_columns(item=season + pl.col("item")))
    study = config(
        dataset, windows={"size": "1d", "lengths": [3]}, models=models, rerankers=["trending"]
    )
    assert note in project.compute(study).verdict()["notes"]


@pytest.mark.parametrize("reranked", [["ease", "popularity"], ["popularity"]], ids="+".join)
def test_taste_drift_is_not_put_down_to_trends(project, reranked):
    study = config(
        {"synthetic": {"switch": 6}},
        windows={"size": "1d", "lengths": [4]},
        models=EASE | {"popularity": {}},
        rerankers={"trending": {"models": reranked}},
    )
    verdict = project.compute(study).verdict()
    assert verdict["recommended"]["history"] == "window"
    assert "trending_keeps_up" not in verdict["notes"]


def test_a_history_that_is_far_worse_is_named_and_no_segment_is_said_to_do_best(project):
    """Without drift, one day is far too little, and ten are nearly all of the log."""
    dataset = {"synthetic": {"drift": 0, "users": 300, "items": 100, "interactions": 9000}}
    study = config(dataset, windows={"size": "1d", "lengths": [1, 10]}, models=["itemknn"])
    verdict = project.compute(study).verdict()
    assert verdict["recommended"] == verdict["baseline"]
    assert verdict["notes"] == ["no_shorter_history_wins"]
    assert verdict["sentences"][-1].endswith("significantly less accurate: the last 1 day.")
    assert not any("does best" in sentence for sentence in verdict["sentences"])
