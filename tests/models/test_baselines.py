"""iALS beside its formula, and both strong baselines in a study."""

import numpy as np
import polars as pl
import pytest
from support.logs import saved, synthetic
from support.matrices import links, task_of
from support.project import Project, config

from driftcal import DriftcalError, components
from driftcal.checking import validate
from driftcal.evaluation.fitting import ModelSpec
from driftcal.evaluation.tuning import tune
from driftcal.models.validation import Validation

STUDY_OF_BOTH = config(
    windows={"size": "1d", "half_lives": [1]},
    models={
        "ials": {"factors": [4, 8], "regularization": 1, "resources": {"threads": 2}},
        "sasrec": {"embedding_size": 16, "max_epochs": 3, "batch_size": 200},
    },
)


def test_ials_reaches_the_minimum_of_the_weighted_squares():
    weights, alpha, ridge = links(5, 30, 20, weighted=True), 4, 2
    settings = {"factors": 3, "alpha": alpha, "regularization": ridge, "iterations": 300}
    model = ModelSpec("ials", settings).fit(task_of(weights).training)
    users, items = model.user_factors, model.dot_with_items.items
    errors = (1 + alpha * weights) * (model.score(np.arange(30)) - (weights > 0))
    assert np.abs(users).max() > 0.1
    np.testing.assert_allclose(errors @ items + ridge * users, 0, atol=5e-3)
    np.testing.assert_allclose(errors.T @ users + ridge * items, 0, atol=5e-3)


def test_ials_is_tuned_to_the_same_scores_in_threads():
    trained = links(0, 60, 40)
    validation = Validation(task_of(trained, relevant=links(1, 60, 40) > trained), 10)
    grid = [{"factors": factors, "regularization": 1} for factors in (4, 8)]
    assert tune("ials", grid, validation, threads=2) == tune("ials", grid, validation)


def test_both_follow_the_histories(project):
    project.compute(STUDY_OF_BOTH)
    for model in ("ials", "sasrec"):
        with_decay = project.value("ndcg", model=model, history="decay")
        assert 0 < with_decay != project.value("ndcg", model=model, history="all")


@pytest.mark.slow  # Each of SASRec's jobs imports torch anew.
def test_both_give_the_same_tables_at_any_core_count(project, tmp_path):
    on_two_cores = Project(tmp_path / "other")
    on_two_cores.run(STUDY_OF_BOTH, "tables", cores=2)
    assert on_two_cores.tables() == project.compute(STUDY_OF_BOTH).tables()


@pytest.mark.parametrize(
    ("model", "library"),
    [
        ({"ials": {}}, "implicit"),
        ({"sasrec": {}}, "torch"),
        ({"bpr": {"engine": "torch"}}, "torch"),
    ],
)
def test_a_missing_library_is_refused_with_the_command(monkeypatch, model, library):
    monkeypatch.setattr(components, "find_spec", lambda name: None)
    with pytest.raises(DriftcalError, match=f"not installed. Run: pip install {library}$"):
        validate(config(models=model))
    assert validate(config(models=["bpr"]))


@pytest.mark.parametrize(
    "study", [{"protocol": "random", "models": ["sasrec"]}, {"protocol": "leave_last_out"}]
)
def test_what_needs_times_is_refused_without_them(study):
    untimed = {"interactions": {"path": "log.csv", "user": "user", "item": "item"}}
    with pytest.raises(DriftcalError, match=r"needs times; set datasets\.d\.interactions\.time"):
        validate(config(untimed, **study))


def test_leave_last_out_holds_out_each_users_last_two_and_draws_lots_for_ties(project):
    rows = synthetic().unique(["user", "item"], maintain_order=True)
    few = rows.head(2).with_columns(user=pl.lit("few"))
    rows = pl.concat([rows, few]).with_columns(pl.col("time").dt.truncate("1d"))
    project.compute(config(saved(project.folder, rows), protocol="leave_last_out", seeds=2))
    parts = project.parquet("splits/all.parquet").join(rows, ["user", "item"])
    assert parts.filter(user="few")["part"].to_list() == ["train"] * 4
    order = pl.col("part").replace_strict({"train": 0, "validation": 1, "test": 2})
    for _, of_user in parts.filter(pl.len().over("seed", "user") > 2).group_by("seed", "user"):
        expected = ["train"] * (len(of_user) - 2) + ["validation", "test"]
        assert of_user.sort("time", order)["part"].to_list() == expected
    tested = parts.filter(part="test")
    assert tested.n_unique(["user", "item"]) > tested["user"].n_unique()
    lists = project.parquet("lists/**/*.parquet").filter(split="test")
    assert lists.join(parts.filter(pl.col("part") != "test"), ["seed", "user", "item"]).is_empty()
