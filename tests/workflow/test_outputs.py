"""The public outputs: their contract, and that anyone can recompute a number from them."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest
import pytrec_eval
from support.logs import saved, synthetic
from support.project import Project, config

from driftcal.files import digest

KEY = ["model", "history", "length", "reranker", "weight", "profile", "segment", "metric"]
MODELS = {"bpr": {"embedding_size": 8, "learning_rate": [0.01, 0.05]}, "ease": {}}


@pytest.fixture(scope="module", params=["in_window", "random", "forward"])
def finished(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp(request.param))
    dataset = saved(project.folder, synthetic())
    given = config(
        dataset,
        protocol=request.param,
        models=MODELS,
        rerankers=["twra", "calibrated"],
        seeds=2,
        top_k=5,
    )
    project.protocol = request.param
    return project.compute(given | {"figures": {"dpi": 50}}, "all")


def test_metrics_have_the_promised_columns_and_a_unique_key(finished):
    metrics = finished.table("metrics")
    assert metrics.columns == [*KEY, "mean", "ci_low", "ci_high", "users"]
    assert not metrics.select(KEY).is_duplicated().any()
    assert (metrics["metric"].n_unique(), metrics["segment"].n_unique()) == (10, 7)
    assert metrics.select(pl.col("mean").is_between("ci_low", "ci_high").all()).item()
    sizes = (
        metrics.filter(metric="novelty", model="ease", reranker="none")
        .group_by("history")
        .agg("users")
    )
    assert all(users[0] == sum(users[1:4]) == sum(users[4:]) for users in sizes["users"].to_list())


def test_an_outside_evaluator_agrees_on_the_saved_lists(finished):
    splits, rows = finished.parquet("splits/*"), []
    lists = finished.parquet("lists/**/*.parquet").filter(split="test")
    for (model, history, reranker, seed), own in lists.group_by(
        "model", "history", "reranker", "seed"
    ):
        wanted = (
            {"split": "test", "part": "relevant"}
            if "split" in splits
            else {"seed": seed, "part": "test"}
        )
        relevant = splits.filter(**wanted).group_by("user").agg("item")
        truth = {user: dict.fromkeys(items, 1) for user, items in relevant.iter_rows()}
        ranked = own.sort("rank").group_by("user").agg("item")
        run = {
            user: {item: -rank for rank, item in enumerate(items)}
            for user, items in ranked.iter_rows()
        }
        found = pytrec_eval.RelevanceEvaluator(truth, {"ndcg_cut_5", "recall_5", "P_5"}).evaluate(
            run
        )
        unjudged = {"P_5": 0.0} if finished.protocol == "random" else {}
        setting = {"model": model, "history": history, "reranker": reranker}
        rows += [setting | {"user": user} | found.get(user, unjudged) for user in run]
    keys = ["model", "history", "reranker"]
    theirs = (
        pl.DataFrame(rows, infer_schema_length=None)
        .group_by(*keys, "user")
        .mean()
        .drop("user")
        .group_by(keys)
        .mean()
    )
    assert len(theirs) >= 6
    for row in theirs.iter_rows(named=True):
        for ours, name in (("ndcg", "ndcg_cut_5"), ("recall", "recall_5"), ("precision", "P_5")):
            assert finished.value(ours, **{key: row[key] for key in keys}) == pytest.approx(
                row[name], abs=1e-9
            )


def test_a_segments_mean_follows_from_the_saved_users(finished):
    segments = finished.parquet("segments.parquet")
    segments = segments.filter(split="test") if "split" in segments else segments
    setting = {
        "model": "bpr",
        "reranker": "calibrated",
        "history": "all" if finished.protocol == "random" else "window",
    }
    users = finished.parquet("user_metrics/**/*.parquet").filter(split="test", **setting)
    users = (
        users.join(segments.filter(entropy="high"), "user", "semi")
        .group_by("user")
        .agg(pl.mean("miscalibration"))
    )
    assert finished.value("miscalibration", segment="entropy_high", **setting) == pytest.approx(
        users["miscalibration"].mean()
    )


def test_tuning_marks_the_best_point_and_the_manifest_names_the_inputs(finished):
    for _, points in finished.table("tuning").group_by("model", "history"):
        assert points.filter("chosen")["score"].to_list() == [points["score"].max()]
    manifest = json.loads((finished.results / "s/manifest.json").read_text())
    assert manifest["inputs"]["log.csv"] == f"sha256:{digest(finished.folder / 'log.csv')}"
    assert manifest["format_version"] == 1


def test_the_test_period_cannot_leak(tmp_path):
    rows, last_day = synthetic(), pl.col("time") >= datetime(2024, 1, 8, tzinfo=UTC)
    future = rows.filter(last_day).with_columns(pl.col("item").shuffle(0))
    strangers = future.head(200).with_columns(user="a" + pl.col("user"), item="a" + pl.col("item"))
    changed = pl.concat([rows.filter(~last_day), future.tail(300), strangers])
    runs = []
    for name, log in (("one", rows), ("two", changed)):
        project = Project(tmp_path / name)
        filters = [{"min_item_interactions": 15}, {"min_user_interactions": 6}]
        given = config(
            saved(project.folder, log, prepare=filters),
            windows={"size": "1d", "lengths": [2], "half_lives": [1], "end": "2024-01-08"},
            folds=3,
            min_users=20,
            models=MODELS | {"blend": {}},
            verdict={"evidence": "pooled", "prefer": ["miscalibration", "evenness"]},
            rerankers={
                "twra": {},
                "trending": {},
                "balanced": {"spread": [1, 4]},
                "calibrated": {"profile": ["all", "training"]},
            },
        )
        runs.append(project.compute(given))
    for part in (
        lambda p: p.table("tuning"),
        lambda p: p.table("signals").filter(split="validation"),
        lambda p: pl.DataFrame(p.verdict()["folds"]),
        lambda p: p.parquet("segments.parquet"),
        lambda p: p.parquet("lists/**/*.parquet"),
        lambda p: p.table("best").drop("mean", "users"),
        lambda p: p.table("folds").filter((pl.col("fold") > 1) | (pl.col("split") == "validation")),
        lambda p: pl.DataFrame([p.verdict()["recommended"]]).select(*KEY[:6], "settings"),
    ):
        assert part(runs[0]).equals(part(runs[1]))
    assert runs[0].verdict()["recommended"]["ndcg"] != runs[1].verdict()["recommended"]["ndcg"]


def test_recommendations_use_all_data_and_only_available_items(project):
    rows = synthetic()
    stock = rows["item"].unique().sort().gather_every(2)
    stock.to_frame("sku").write_csv(project.folder / "stock.csv")
    given = config(
        saved(project.folder, rows),
        available={"path": "stock.csv", "item": "sku"},
        top_k=3,
        rerankers=["calibrated"],
    )
    project.run(given, "recommend")
    lists = project.parquet("recommendations.parquet")
    assert lists.columns == ["user", "rank", "item", "score"]
    assert len(lists) == 3 * rows["user"].n_unique()
    assert set(lists["item"]) <= set(stock)
    assert lists.join(rows, ["user", "item"]).is_empty()


def test_a_thin_window_leaves_empty_cells_and_a_partial_period_warns(project):
    lone = pl.DataFrame(
        {"user": ["u001"], "item": ["i01"], "time": [datetime(2024, 1, 9, tzinfo=UTC)]}
    )
    dataset = saved(project.folder, pl.concat([synthetic(), lone]))
    given = config(
        dataset, protocol="in_window", windows={"size": "1d", "lengths": [1, 3]}, models=MODELS
    )
    given["studies"]["f"] = config()["studies"]["s"]
    project.compute(given, "all")
    assert project.value("ndcg", model="bpr", length=1) is None
    assert project.value("ndcg", model="bpr", length=3) > 0
    assert (
        "Too little data to evaluate in the last 1 day"
        in (project.results / "s/summary.txt").read_text()
    )
    assert "set windows.end" in project.verdict("f")["warnings"][0]
