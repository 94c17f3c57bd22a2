"""pooled.csv and the tables that pool folds, against plain sums over the users' saved values."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.logs import saved, synthetic
from support.paper import NOISE, USERS, MadeUpStudy, table_of
from support.project import Project, config
from support.reports import study_files

from driftcal.reporting.paper.study import PaperStudy

KEYS = ["model", "history", "length", "reranker", "weight", "profile", "segment", "metric"]


def given():
    models = ["ease", "popularity"]
    return config(folds=3, models=models, rerankers={"calibrated": {"weight": [0.3, 0.8]}})


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("pooled")).compute(given())


def test_a_pooled_mean_is_the_mean_of_the_folds_means(finished):
    pooled, tests = finished.table("pooled"), finished.table("folds").filter(split="test")
    assert pooled.columns == finished.table("metrics").columns
    expected = tests.group_by(KEYS).agg(expected=pl.mean("mean"))
    joined = pooled.join(expected, KEYS, nulls_equal=True)
    assert len(joined) == len(pooled) == len(expected)
    assert joined["mean"].to_numpy() == pytest.approx(joined["expected"].to_numpy())


def user_values(finished, model, history):
    """Folds by users, with NaN where a user was not evaluated."""
    rows = finished.parquet(f"user_metrics/{model}/{history}/*.parquet")
    plain = rows.filter(split="test", reranker="none").sort("user")
    return plain.pivot("user", index="fold", values="ndcg").drop("fold").to_numpy()


def test_an_interval_is_that_of_drawing_users_with_all_their_periods(finished):
    values = user_values(finished, "ease", "all")
    draws = np.random.default_rng(1).integers(0, values.shape[1], (4000, values.shape[1]))
    means = np.nanmean(values[:, draws], axis=2).mean(axis=0)
    row = finished.table("pooled").filter(
        model="ease", history="all", reranker="none", segment="all", metric="ndcg"
    )
    assert row["users"].item() == values.shape[1]
    bounds = row.select("ci_low", "ci_high").row(0)
    assert bounds == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=0.25 * means.std())


def clustered_p(differences):
    """The p-value of the mean of the periods' means, with a user's periods as one cluster."""
    differences = differences[:, ~np.isnan(differences).all(axis=0)]
    periods, users = differences.shape
    means = np.nanmean(differences, axis=1, keepdims=True)
    sizes = (~np.isnan(differences)).sum(axis=1, keepdims=True)
    by_user = np.nansum((differences - means) / sizes, axis=0) / periods
    error = np.sqrt((by_user**2).sum() * users / (users - 1))
    return 2 * stats.t.sf(abs(means.mean()) / error, users - 1)


def test_a_pooled_table_has_the_values_of_pooled_csv_and_clustered_tests(finished):
    study = PaperStudy(study_files(given(), finished))
    table = table_of(study, rows="ease", rows_by="history", metrics="ndcg", folds="all")
    pooled = finished.table("pooled").filter(
        model="ease", reranker="none", segment="all", metric="ndcg"
    )
    columns = ["mean", "ci_low", "ci_high", "users"]
    assert table.values().select(columns).to_numpy() == pytest.approx(
        pooled.select(columns).to_numpy()
    )
    differences = user_values(finished, "ease", "all") - user_values(finished, "ease", "window-2")
    assert table.values()["p_holm"].max() == pytest.approx(clustered_p(differences))


def test_a_table_of_the_newest_fold_has_the_values_and_the_tests_of_the_csv_files(finished):
    values = table_of(PaperStudy(study_files(given(), finished)), metrics="ndcg").values()
    assert values["mean"].to_list() == pytest.approx(finished.table("summary")["ndcg"].to_list())
    tests = finished.table("significance").filter(family="settings", metric="ndcg")
    for difference, p_holm in values.drop_nulls("p_holm").select("difference", "p_holm").rows():
        same = tests.filter((pl.col("difference").abs() - abs(difference)).abs() < 1e-12)
        assert same["p_holm"].to_list() == pytest.approx([p_holm])


def test_methods_with_different_users_are_tested_on_those_that_they_share():
    random = np.random.default_rng(0)
    values = {model: random.random((2, USERS)) + (model == "p3") / 8 for model in ("ease", "p3")}
    values["ease"][0, :15] = values["p3"][1, 10:20] = np.nan
    study = MadeUpStudy(
        config(folds=2, models=list(values)),
        lambda setting, metric, fold, split: values[setting.model][fold - 1],
    )
    table = table_of(study, metrics="ndcg", folds="all", histories="all", against="ease")
    differences = values["p3"] - values["ease"]
    assert table.values().select("difference", "p_holm").row(1) == pytest.approx(
        (np.nanmean(differences, axis=1).mean(), clustered_p(differences))
    )


def test_a_method_that_lacks_a_fold_has_no_pooled_value():
    def values(setting, metric, fold, split):
        return None if (setting.model, fold) == ("p3", 2) else 0.3 + NOISE

    study = MadeUpStudy(config(folds=2, models=["ease", "p3"]), values)
    assert table_of(study, metrics="ndcg", folds="all").values()["mean"].to_list() == [
        pytest.approx(0.3),
        None,
    ]


def test_the_summary_says_which_models_lack_a_fold(project):
    # The oldest test period follows two days, and blend needs those to learn from and one more.
    dataset = saved(project.folder, synthetic(days=5, switch=2))
    project.compute(config(dataset, folds=3, models=["blend", "popularity"]))
    means = project.table("pooled").filter(segment="all", metric="ndcg")
    assert means["mean"].is_null().to_list() == [True, False, False]
    assert "pooled.csv has empty cells for blend (learned)" in " ".join(
        project.verdict()["warnings"]
    )


def test_with_one_fold_it_has_the_test_rows_of_metrics_csv(project):
    project.compute(config(models=["random"], seeds=2))
    expected = project.table("metrics").filter(pl.col("metric") != "valid_ndcg")
    pooled = project.table("pooled")
    assert pooled.select(KEYS).equals(expected.select(KEYS))
    assert pooled.drop(KEYS).to_numpy() == pytest.approx(
        expected.drop(KEYS).to_numpy(), nan_ok=True
    )
    assert "pooled.csv" not in " ".join(project.verdict()["warnings"])
