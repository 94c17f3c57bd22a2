"""Cut-offs, TREC files and paired tests, beside trec_eval and SciPy."""

import numpy as np
import polars as pl
import pytest
import pytrec_eval
from scipy import stats
from support.logs import saved, synthetic
from support.project import SMALL, config

import driftcal

RERANKERS = {"balanced": {"spread": 3}, "twra": {}, "calibrated": {"after": "twra"}}
#: trec_eval's name for each of our metrics.
TREC = {
    "ndcg": "ndcg_cut_10",
    "ndcg@3": "ndcg_cut_3",
    "recall@20": "recall_20",
    "precision@3": "P_3",
    "hit_rate": "success_10",
    "map": "map_cut_10",
    "map@20": "map_cut_20",
    "mrr@20": "recip_rank",
}


def test_cutoffs_change_no_other_number_and_never_retune(project):
    given = config(models={"ease": {"regularization": [10, 100]}}, rerankers=RERANKERS)
    project.compute(given)
    metrics, lists = project.table("metrics"), project.parquet("lists/**/*.parquet")
    verdict = project.verdict()
    points = {path: path.stat().st_mtime_ns for path in project.results.rglob("cache/*/*.json")}

    given["studies"]["s"]["cutoffs"] = [3, 20]
    project.compute(given)
    assert len(points) == 4
    assert points == {path: path.stat().st_mtime_ns for path in points}
    assert project.table("metrics").filter(~pl.col("metric").str.contains("@")).equals(metrics)
    assert project.verdict()["sentences"] == verdict["sentences"]
    longer = project.parquet("lists/**/*.parquet")
    assert longer["rank"].max() == 20
    assert longer.filter(pl.col("rank") <= 10).equals(lists)
    assert not longer.drop("rank").is_duplicated().any()

    split = driftcal.forward(driftcal.load(synthetic=SMALL), "1d", top_k=3)
    tuned = project.table("tuning").filter("chosen", history="all")["regularization"].item()
    short = driftcal.measure(
        split, driftcal.recommend(driftcal.fit(split, "ease", regularization=tuned))
    )
    assert short == pytest.approx(
        {name: project.value(f"{name}@3", history="all") for name in short}
    )


@pytest.mark.parametrize(
    ("protocol", "folder", "run", "history"),
    [
        ("forward", "fold-1", "ease+{}+all+seed-1", "all"),
        ("in_window", "window-2/seed-1", "ease+{}", "window"),
    ],
)
def test_trec_eval_scores_the_runs_to_our_numbers(project, protocol, folder, run, history):
    rows = synthetic().with_columns(user="a user " + pl.col("user"), item="100% " + pl.col("item"))
    more = {"cutoffs": [3, 20], "metrics": ["hit_rate", "mrr", "map"], "seeds": [1]}
    study = {"protocol": protocol, "models": ["ease"], "rerankers": ["twra"], "save_trec": True}
    project.compute(config(saved(project.folder, rows), **study, **more))
    files = project.results / "s/trec" / folder
    qrels = pytrec_eval.parse_qrel((files / "test.qrels").read_text().splitlines())
    lists = pytrec_eval.parse_run(
        (files / f"{run.format('twra-0.3')}.run").read_text().splitlines()
    )
    by_user = pytrec_eval.RelevanceEvaluator(qrels, set(TREC.values())).evaluate(lists)
    assert len(by_user) == len(qrels) > 50
    for ours, theirs in TREC.items():
        assert np.mean([user[theirs] for user in by_user.values()]) == pytest.approx(
            project.value(ours, history=history, reranker="twra")
        )


def test_saved_scores_are_the_models_whatever_the_order(project):
    project.compute(config(protocol="random", rerankers=["calibrated"], save_scores=True))
    known = project.parquet("splits/all.parquet").filter(pl.col("part") != "test")
    lists = project.parquet("lists/**/*.parquet").filter(split="test")
    lists = lists.join(known.group_by("item").len(), "item")
    assert lists["reranker"].n_unique() == 2
    assert (lists["score"] == lists["len"]).all()


def holm(p, family):
    """Return one p-value of a family after Holm's correction."""
    up_to_it = sorted(other for other in family if other <= p)
    return max(min(1, other * (len(family) - place)) for place, other in enumerate(up_to_it))


def test_paired_tests_are_scipys_with_holms_correction_in_each_family(project):
    project.compute(config(models=["ease", "popularity", "p3"], rerankers=["calibrated"]))
    tests = project.table("significance")
    users = project.parquet("user_metrics/**/*.parquet").filter(split="test")
    assert dict(tests.filter(metric="ndcg")["family"].value_counts().rows()) == {
        "settings": 15,
        **{f"histories of {model}": 1 for model in ("ease", "popularity", "p3")},
        **{f"models at {history}": 3 for history in ("window-2", "all")},
    }

    def per_user(row, side):
        setting = {key: row[f"{key}_{side}"] for key in ("model", "history", "reranker")}
        return users.filter(**setting).sort("user")[row["metric"]].to_numpy()

    for _, family in tests.group_by("family", "metric"):
        for row in family.iter_rows(named=True):
            a, b = per_user(row, "a"), per_user(row, "b")
            test = stats.ttest_rel(a, b)
            expected = {
                "difference": (a - b).mean(),
                "ci_low": test.confidence_interval().low,
                "ci_high": test.confidence_interval().high,
                "effect_size": test.statistic / len(a) ** 0.5,
                "p": test.pvalue,
            }
            assert {key: row[key] for key in expected} == pytest.approx(expected, abs=1e-9)
            assert row["p_holm"] == pytest.approx(holm(row["p"], family["p"]))
            assert row["tests"] == len(family)
