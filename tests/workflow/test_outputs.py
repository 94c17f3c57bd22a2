"""The public outputs: their contract, and that anyone can recompute a number from them."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest
import pytrec_eval
from support.logs import saved, synthetic
from support.project import LOW_DPI, Project, config

from driftcal.files import digest

KEY = ["model", "history", "length", "reranker", "weight", "profile", "segment", "metric"]
MODELS = {"bpr": {"embedding_size": 8, "learning_rate": [0.01, 0.05]}, "ease": {}}
TREC_NAMES = {"ndcg": "ndcg_cut_5", "recall": "recall_5", "precision": "P_5"}


def study(project, protocol):
    dataset, rerankers = saved(project.folder, synthetic()), ["twra", "calibrated"]
    return config(dataset, protocol=protocol, models=MODELS, rerankers=rerankers, seeds=2, top_k=5)


@pytest.fixture(scope="module", params=["in_window", "random", "forward"])
def protocol(request):
    return request.param


@pytest.fixture(scope="module")
def finished(protocol, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp(protocol))
    return project.compute(study(project, protocol))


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
    # All users come first, and then two ways to part them into three segments.
    for everyone, *in_segments in sizes["users"].to_list():
        assert everyone == sum(in_segments[:3]) == sum(in_segments[3:])


def trec_eval(lists, relevant):
    """Return trec_eval's measures for each user who has a relevant item."""
    qrels = {
        user: dict.fromkeys(items, 1)
        for user, items in relevant.group_by("user").agg("item").rows()
    }
    run = {
        user: {item: -rank for rank, item in enumerate(items)}
        for user, items in lists.sort("rank").group_by("user").agg("item").rows()
    }
    return pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values())).evaluate(run)


def test_an_outside_evaluator_agrees_on_the_saved_lists(finished, protocol):
    splits, keys = finished.parquet("splits/*"), ["model", "history", "reranker"]
    test_lists = finished.parquet("lists/**/*.parquet").filter(split="test")
    # The random protocol counts users with nothing to find, whose precision is 0.
    unjudged = {"P_5": 0.0} if protocol == "random" else {}
    rows = []
    for (*setting, seed), lists in test_lists.group_by(*keys, "seed"):
        if protocol == "forward":
            relevant = splits.filter(split="test", part="relevant")
        else:
            relevant = splits.filter(seed=seed, part="test")
        by_user = trec_eval(lists, relevant)
        for user in lists["user"].unique():
            names = dict(zip(keys, setting, strict=True), user=user)
            rows.append(names | by_user.get(user, unjudged))
    over_seeds = pl.DataFrame(rows, infer_schema_length=None).group_by(*keys, "user").mean()
    over_users = over_seeds.drop("user").group_by(keys).mean()
    assert len(over_users) >= 6
    for row in over_users.iter_rows(named=True):
        setting = {key: row[key] for key in keys}
        for ours, theirs in TREC_NAMES.items():
            assert finished.value(ours, **setting) == pytest.approx(row[theirs], abs=1e-9)


def test_a_segments_mean_follows_from_the_saved_users(finished, protocol):
    segments = finished.parquet("segments.parquet")
    segments = segments.filter(split="test") if "split" in segments else segments
    setting = {
        "model": "bpr",
        "reranker": "calibrated",
        "history": "all" if protocol == "random" else "window",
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


def test_tuning_marks_the_best_point(finished):
    for _, points in finished.table("tuning").group_by("model", "history"):
        assert points.filter("chosen")["score"].to_list() == [points["score"].max()]


def test_the_manifest_names_the_inputs(project):
    project.compute(study(project, "random") | LOW_DPI, "all")
    manifest = json.loads((project.results / "s/manifest.json").read_text())
    assert manifest["inputs"]["log.csv"] == f"sha256:{digest(project.folder / 'log.csv')}"
    assert manifest["format_version"] == 1


def before_the_test(project):
    """Return, by name, all results that must not depend on the last period."""
    verdict = project.verdict()
    is_earlier = (pl.col("fold") > 1) | (pl.col("split") == "validation")
    return {
        "tuning": project.table("tuning"),
        "signals": project.table("signals").filter(split="validation"),
        "each fold's choice": pl.DataFrame(verdict["folds"]),
        "segments": project.parquet("segments.parquet"),
        "lists": project.parquet("lists/**/*.parquet"),
        "best settings": project.table("best").drop("mean", "users"),
        "earlier periods": project.table("folds").filter(is_earlier),
        "recommended": pl.DataFrame([verdict["recommended"]]).select(*KEY[:6], "settings"),
    }


@pytest.mark.slow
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
    one, two = map(before_the_test, runs)
    assert [name for name in one if not one[name].equals(two[name])] == []
    assert runs[0].verdict()["recommended"]["ndcg"] != runs[1].verdict()["recommended"]["ndcg"]


@pytest.mark.slow
def test_a_thin_window_leaves_empty_cells_and_a_partial_period_warns(project):
    lone = pl.DataFrame(
        {"user": ["u001"], "item": ["i01"], "time": [datetime(2024, 1, 9, tzinfo=UTC)]}
    )
    dataset = saved(project.folder, pl.concat([synthetic(), lone]))
    given = config(
        dataset, protocol="in_window", windows={"size": "1d", "lengths": [1, 3]}, models=MODELS
    )
    given["studies"]["f"] = config()["studies"]["s"]
    project.compute(given | LOW_DPI, "all")
    assert project.value("ndcg", model="bpr", length=1) is None
    assert project.value("ndcg", model="bpr", length=3) > 0
    assert (
        "Too little data to evaluate in the last 1 day"
        in (project.results / "s/summary.txt").read_text()
    )
    assert "set windows.end" in project.verdict("f")["warnings"][0]
