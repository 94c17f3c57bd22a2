"""The keys `save_lists` and `diagnostic_users`, which leave out work on some users."""

import numpy as np
import polars as pl
import pytest
from support.project import SMALL, Project, config
from support.reports import experiment_of

from driftcal.reporting.figures.retraining import RetrainingFigure
from driftcal.reporting.figures.signals import SignalsFigure
from driftcal.reporting.study_files import StudyFiles

#: Many of its users have no row in a given day.
SPARSE = {"synthetic": SMALL | {"users": 400}}
LISTS, USER_KEYS = "lists/*/*/*", ["model", "history", "split", "user"]
COUNTING = """
import driftcal

class Counting(driftcal.Reranker):
    def rerank(self, block, context):
        with open("users.txt", "a") as file:
            print(len(block.users), context.shape[0], file=file)
        return block.lists(context.k)
"""


def test_only_the_evaluated_users_lists_are_saved_and_no_table_changes(project, tmp_path):
    rerankers = {
        "twra": {"weight": 0.3, "models": ["itemknn"]},
        "balanced": {"spread": 1},
        "both": {"type": "calibrated", "after": "balanced", "models": ["itemknn"]},
    }
    study = {"models": ["itemknn", "ease"], "rerankers": rerankers, "save_scores": True}
    study |= {"cutoffs": [20]}
    everyone = Project(tmp_path / "all").compute(config(SPARSE, **study))
    project.compute(config(SPARSE, save_lists="evaluated", **study))
    assert project.tables() == everyone.tables()

    evaluated = everyone.parquet("user_metrics/*/*/*").select(USER_KEYS)
    all_lists = everyone.parquet(LISTS)
    expected = all_lists.join(evaluated, USER_KEYS, "semi", maintain_order="left")
    assert len(expected) < 0.8 * len(all_lists)
    assert project.parquet(LISTS).equals(expected)


def test_a_reranker_of_the_users_still_gets_everyone(project):
    (project.folder / "mine.py").write_text(COUNTING)
    project.compute(config(SPARSE, save_lists="evaluated", rerankers=["mine:Counting"]))
    given, known = np.loadtxt(project.folder / "users.txt").T
    assert len(given) == 4 and (given == known).all()


@pytest.fixture(scope="module")
def with_and_without_a_sample(tmp_path_factory):
    study = {"models": ["blend"], "retraining": {"ages": [1]}}
    return [
        Project(tmp_path_factory.mktemp("sample")).compute(config(SPARSE, **study, **keys))
        for keys in ({"diagnostic_users": 60}, {})
    ]


def test_diagnostic_users_change_only_the_ablations_and_the_older_lists(with_and_without_a_sample):
    sampled, whole = with_and_without_a_sample
    differing = {name for name, table in sampled.tables().items() if table != whole.tables()[name]}
    assert differing == {
        f"s/tables/{name}" for name in ("signals.csv", "retraining.csv", "verdict.json")
    }
    said = "To save time, at most 60 randomly drawn users of each period were used to measure"
    assert said in " ".join(sampled.verdict()["sentences"])
    assert "To save time" not in " ".join(whole.verdict()["sentences"])


def test_the_whole_model_is_measured_on_the_same_users_as_its_ablations(with_and_without_a_sample):
    sampled, _ = with_and_without_a_sample
    signals = sampled.table("signals").filter(split="test")
    retraining = sampled.table("retraining").filter(metric="ndcg")
    assert set(signals["users"]) == set(retraining["users"]) == {60}

    ndcg = sampled.parquet("user_metrics/*/*/*").filter(split="test")["ndcg"].to_numpy()
    expected = ndcg[np.random.default_rng(0).choice(len(ndcg), 60, replace=False)].mean()
    assert signals.filter(without="nothing")["ndcg"].item() == pytest.approx(expected)
    assert retraining.filter(age=0)["mean"].item() == pytest.approx(expected)
    before = signals.select(pl.col("ndcg") - pl.col("change")).to_series()
    assert before.to_list() == pytest.approx([expected] * len(signals))


def test_the_captions_say_when_the_users_are_a_sample(with_and_without_a_sample):
    for project, keys in zip(
        with_and_without_a_sample, ({"diagnostic_users": 60}, {}), strict=True
    ):
        experiment = experiment_of(
            config(SPARSE, models=["blend"], retraining={"ages": [1]}, **keys)
        )
        files = StudyFiles(experiment, list(project.results.glob("s/tables/*")), {})
        for figure in (SignalsFigure(files, "blend"), RetrainingFigure(files)):
            assert ("at most 60 randomly drawn users" in figure.caption()) == bool(keys)
        assert ("not comparable" in RetrainingFigure(files).caption()) == bool(keys)
