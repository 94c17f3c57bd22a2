"""The days after the first shipment: the target `retrain`, the saved model and the scorecard."""

import json
import shutil
from datetime import UTC, datetime

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import Project, config

import driftcal

ROWS = synthetic(days=12, switch=4, interactions=4200, items=120)
SHIP = {"model": "ease", "history": "window-2", "reranker": "balanced", "spread": 2}


def export(project, day, **study):
    """Write the log up to the end of that day, and return the config."""
    rows = ROWS.filter(pl.col("time") < datetime(2024, 1, day + 1, tzinfo=UTC))
    keys = {
        "windows": {"size": "1d", "lengths": [2], "end": "last_whole"},
        "folds": 2,
        "models": {"ease": {"regularization": [1, 100]}},
        "rerankers": {"balanced": {"spread": [1, 2]}},
        "ship": SHIP,
        "exclude": ["i001"],
    }
    return config(saved(project.folder, rows), **keys | study)


def deployed(project, name):
    return project.results / "s/deploy" / name


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    """Lists were shipped on the 8th, and tastes switch on the 9th."""
    project = Project(tmp_path_factory.mktemp("shipped"))
    project.run_in_process(export(project, 8), "recommend")
    return project


@pytest.fixture
def shipped(first_day, project):
    shutil.copytree(first_day.folder, project.folder, dirs_exist_ok=True)
    return project


def test_the_saved_model_gives_the_shipped_files_which_say_their_dates(first_day):
    recommender = driftcal.Recommender.load(deployed(first_day, "model"))
    lists = first_day.parquet("recommendations.parquet")
    assert recommender.recommend().equals(lists)
    assert first_day.parquet("deploy/archive/*").equals(lists)
    fallback = first_day.parquet("deploy/fallback.parquet")
    assert recommender.recommend("nobody")["item"].equals(fallback["item"])
    assert "i001" not in recommender.recommend(k=120)["item"]

    last = ROWS.filter(pl.col("time").dt.day() <= 8)["time"].max().isoformat()
    assert json.loads(deployed(first_day, "shipment.json").read_text())["last_row"] == last
    assert pl.read_parquet_metadata(deployed(first_day, "fallback.parquet"))["last_row"] == last
    assert "The lists rest on rows from 2024-01-01 to 2024-01-08." in first_day.output
    assert "Scorecard: the log has no whole period after any" in first_day.output
    assert pl.read_csv(deployed(first_day, "scorecard.csv")).is_empty()


def test_retrain_keeps_the_setting_scores_the_lists_and_advises_a_study_in_time(shipped):
    tables = shipped.tables()
    setting = driftcal.Recommender.load(deployed(shipped, "model")).settings
    assert shipped.run_in_process(export(shipped, 9), "retrain") == {
        "d/ingest",
        "d/categories",
        "s/retrain",
    }
    assert shipped.tables() == tables
    assert "That is the setting that was last shipped." in shipped.output
    assert "the verdict is 1 day old: it rests on rows up to 2024-01-08." in shipped.output
    assert "new study" not in shipped.output

    lists = shipped.parquet("recommendations.parquet")
    fresh = driftcal.fit_recommender(
        driftcal.load(**export(shipped, 9)["datasets"]["d"]),
        {"type": "ease", **setting["model"]["settings"]},
        {"type": "balanced", "spread": 2},
        size="1d",
        length=2,
        exclude=["i001"],
    )
    assert fresh.recommend().equals(lists)
    assert driftcal.Recommender.load(deployed(shipped, "model")).recommend().equals(lists)

    [score] = pl.read_csv(deployed(shipped, "scorecard.csv")).to_dicts()
    where = {"history": "window", "reranker": "balanced.spread-2", "split": "test"}
    tested = shipped.table("folds").filter(segment="all", metric="ndcg", **where)["mean"]
    assert (len(tested), score["expected"]) == (2, pytest.approx(tested.mean()))
    assert score["shipped"].startswith("2024-01-08T23")
    assert f"NDCG@10 of {score['ndcg']:.3f}" in shipped.output
    assert f"clearly short of the expected {score['expected']:.3f}" in shipped.output
    assert shipped.run_in_process(export(shipped, 9), "retrain") == set()

    shipped.run_in_process(export(shipped, 10), "retrain")
    assert "twice running, so it is time for a new study: take ship out" in shipped.output
    shipped.compute(export(shipped, 10), "recommend")
    assert "new study" not in deployed(shipped, "summary.txt").read_text()
    assert pl.read_csv(deployed(shipped, "scorecard.csv")).height == 2


def test_retrain_needs_no_study_and_tells_of_a_config_that_it_does_not_follow(shipped):
    lists = shipped.parquet("recommendations.parquet")
    for folder in ("s/work", "work", "s/tables", "s/lists"):
        shutil.rmtree(shipped.results / folder)
    given = export(shipped, 8, ship=None, top_k=5, models=["popularity"])
    assert len(shipped.run_in_process(given, "retrain")) == 3
    assert shipped.parquet("recommendations.parquet").equals(lists)
    assert len(list(deployed(shipped, "archive").iterdir())) == 1
    assert "Warning: The config has changed in ship and top_k, but retrain" in shipped.output


def test_retrain_warns_of_a_bad_export_and_makes_a_deleted_file_again(shipped):
    given = export(shipped, 6)
    with (shipped.folder / "log.csv").open("a") as log:
        log.write("u001,2.04E+11,2024-01-06T10:00:00Z\n")
    shipped.run_in_process(given, "retrain")
    assert "Warning: A spreadsheet or a float seems to have changed 1 ID" in shipped.output
    assert "Warning: The log ends on 2024-01-06" in shipped.output
    deployed(shipped, "scorecard.csv").unlink()
    assert shipped.run_in_process(given, "retrain") == {"s/retrain"}
    assert deployed(shipped, "scorecard.csv").exists()


def test_retrained_lists_are_not_called_older_than_their_verdict_and_the_archive_stays(shipped):
    shipped.run_in_process(export(shipped, 8), "retrain")
    shipped.run_in_process(export(shipped, 8), "tables", "--forcerun", "tables_s")
    assert "is older than this verdict" not in shipped.output
    assert "left over" not in shipped.output
    shipped.run_in_process(export(shipped, 8, ship=SHIP | {"spread": 1}), "tables")
    assert "is older than this verdict" in shipped.output
    shipped.run_in_process(export(shipped, 8), "retrain", "--delete-all-output")
    assert len(list(deployed(shipped, "archive").iterdir())) == 1


def test_retrain_is_refused_before_any_job_if_it_has_no_setting(shipped):
    given = export(shipped, 9)
    assert not shipped.run_in_process(given, "retrain", "recommend", ok=False)
    assert "give one of the two" in shipped.output
    deployed(shipped, "shipment.json").write_text("{")
    assert not shipped.run_in_process(given, "retrain", ok=False)
    assert "shipment.json is damaged" in shipped.output
    shipped.run_in_process(given, "recommend", "--dry-run")
    shutil.rmtree(shipped.results)
    assert not shipped.run_in_process(given, "retrain", ok=False)
    assert "nothing has been shipped for s yet" in shipped.output
    assert "Run recommend first: driftcal run study.yaml recommend" in shipped.output


def test_a_setting_that_the_study_did_not_measure_has_no_expectation(project):
    ship = SHIP | {"spread": 7}
    project.compute(export(project, 8, ship=ship, folds=1), "recommend")
    project.compute(export(project, 9, ship=ship, folds=1), "retrain")
    assert pl.read_csv(deployed(project, "scorecard.csv"))["expected"].to_list() == [None]
    assert "The study did not measure that setting" in deployed(project, "summary.txt").read_text()
