"""Reading outside lists: TREC's order and escapes, and files of another shape."""

import json

import polars as pl
import pytest
import pytrec_eval
from support.logs import saved, synthetic
from support.project import config

from driftcal import DriftcalError
from driftcal.config.outside_lists import ListsFile
from driftcal.datasets import outside_lists
from driftcal.datasets.log import Ids

NAMED = {"user": "user", "item": "item"}


def read(path, text, users, items, **settings):
    """The file's pairs of user and item in their order, with None for an ID that is unknown."""
    if text is not None:
        path.write_text(text, encoding="utf-8")
    ids = Ids(pl.Series("user", sorted(users)), pl.Series("item", sorted(items)))
    rows = outside_lists.read(ListsFile(path=path, **settings), ids, "UTC")
    return list(zip(ids.users.gather(rows["user"]), ids.items.gather(rows["item"]), strict=True))


def test_equal_scores_are_ordered_as_by_trec_eval(tmp_path):
    scores = {"a": 1.0, "z": 1.0, "B": 1.0, "10": 0.0, "9": -0.0, "m": 2.0}
    run = "".join(f"u Q0 {item} {rank} {scores[item]} t\n" for rank, item in enumerate(scores))
    order = [item for _, item in read(tmp_path / "a.run", run, ["u"], scores)]
    assert order == ["m", "z", "a", "B", "9", "10"]
    for rank, item in enumerate(order, 1):
        judge = pytrec_eval.RelevanceEvaluator({"u": {item: 1}}, {"recip_rank"})
        assert judge.evaluate({"u": scores})["u"]["recip_rank"] == pytest.approx(1 / rank)


def test_a_run_that_driftcal_wrote_reads_back_with_the_same_metrics(project):
    rows = synthetic()
    # The prefixes differ in nothing but what escaping does to them.
    prefixes = {"0": "red%20hat ", "1": "red%2520hat ", "2": "red\u00a0hat "}
    prefix = pl.col("item").str.tail(1).replace_strict(prefixes, default="red hat ")
    dataset = saved(
        project.folder, rows.with_columns(user="a% " + pl.col("user"), item=prefix + pl.col("item"))
    )
    project.compute(config(dataset, save_trec=True))
    run = project.results / "s/trec/fold-1/popularity+all+seed-0.run"
    run.rename(project.folder / "own.run")
    models = {"popularity": {}, "own": {"type": "lists", "path": "own.run"}}
    project.compute(config(dataset, models=models))
    for metric in ("ndcg", "coverage", "miscalibration"):
        expected = project.value(metric, model="popularity", history="all")
        assert project.value(metric, model="own") == pytest.approx(expected) and expected > 0


@pytest.mark.parametrize(
    ("written", "items", "expected"),
    [
        (["a%20b", "a%2520b"], ["a b", "a%20b"], ["a b", "a%20b"]),
        (["a%20b", "100%"], ["a%20b", "100%"], ["a%20b", "100%"]),
    ],
    ids=["driftcal's run", "another system's run"],
)
def test_escapes_are_undone_only_in_a_run_that_has_them(tmp_path, written, items, expected):
    run = "".join(f"u Q0 {item} {rank} {-rank} t\n" for rank, item in enumerate(written))
    assert [item for _, item in read(tmp_path / "a.run", run, ["u"], items)] == expected


def test_two_spellings_of_an_id_make_one_list_with_no_repeat(tmp_path):
    text = "user,item,rank\n1e+05,7,2\n2,7,1\n100000,7.0,3\n100000,8,1\n"
    rows = read(tmp_path / "a.csv", text, ["100000", "2"], ["7", "8"], **NAMED, rank="rank")
    assert rows == [("100000", "8"), ("100000", "7"), ("2", "7")]


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        ("a.out", json.dumps({"user": "u", "out": {"item": ["a", "b"]}}), {"item": "out.item"}),
        ("a.json", json.dumps({"user": "u", "item": ["a", "b"]}), {}),
        ("a.json", json.dumps({"u": ["a", "b"]}), {}),
        ("a.csv", "user,item\nu,a b\nv,b|a\nw,a\n", {}),
        ("a.csv", "user,first,second\nu,a,b\n", {}),
        ("a.parquet", None, {}),
        ("a.json", json.dumps({"u": ["a", "b"]}), {"user": None, "item": None}),
    ],
)
def test_a_whole_list_in_one_row_is_refused_with_the_shape_that_is_needed(
    tmp_path, name, text, settings
):
    pl.DataFrame({"user": ["u"], "item": [["a", "b"]]}).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(DriftcalError, match="a row for each user and item"):
        read(tmp_path / name, text, "uvw", "ab", **NAMED | settings)


def test_an_item_whose_words_are_items_too_is_no_list(tmp_path):
    rows = read(tmp_path / "a.csv", "user,item\nu,a b\n", "u", ["a", "b", "a b"], **NAMED)
    assert rows == [("u", "a b")]


@pytest.mark.parametrize("score", ["", "NaN"])
def test_a_row_with_no_score_is_refused(tmp_path, score):
    text = f"user,item,score\nu,a,{score}\n"
    with pytest.raises(DriftcalError, match="line 2: 'score' is empty, or marked as missing"):
        read(tmp_path / "a.csv", text, "u", "a", **NAMED, score="score")
