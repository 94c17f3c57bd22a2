"""Lists from an outside system, against values worked out by hand."""

from math import log2

import polars as pl
import pytest
from support.logs import LIVE, daily, saved, synthetic
from support.project import config

import driftcal

# By day. The third is tested: a finds z, b finds y and w, and c finds x.
DAYS = [["ax", "bx", "cy", "dz", "dw"], ["ay", "bz", "cz"], ["az", "by", "bw", "cx", "eq"]]
LISTS = [("a", 1, "x"), ("a", 2, "w"), ("a", 3, "z"), ("b", 1, "gone"), ("b", 2, "y")]
# a has had x, so z moves up to the second place. c has no list.
NDCG = (1 / log2(3) + 1 / log2(3) / (1 + 1 / log2(3)) + 0) / 3


def tiny(project, live, **more):
    """Return a config that compares the outside lists `live` with popularity, on DAYS."""
    dataset = saved(project.folder, daily(DAYS))
    models = {"popularity": {}, "live": live}
    windows = {"size": "1d", "lengths": [1]}
    return config(dataset, models=models, windows=windows, top_k=2, min_users=2, **more)


def table(rows=LISTS, columns=("user", "rank", "item")):
    return pl.DataFrame(rows, list(columns), orient="row")


@pytest.mark.parametrize("form", ["ranks", "scores", "row order", "parquet", "trec"])
def test_every_form_gives_the_hand_worked_values(project, form):
    live, rows = dict(LIVE), table().reverse()
    if form == "scores":
        live["score"], rows = live.pop("rank"), rows.with_columns(rank=1 / pl.col("rank"))
    if form == "row order":
        live.pop("rank")
        rows = table()
    rows.write_csv("live.csv", separator=";")
    if form == "parquet":
        live["path"] = "live.parquet"
        rows.write_parquet("live.parquet")
    if form == "trec":
        live = {"type": "lists", "path": "live.run"}
        lines = (f"{user} Q0 {item} 0 {-rank} tag\n" for user, rank, item in rows.rows())
        (project.folder / "live.run").write_text("".join(lines))
    verdict = project.compute(tiny(project, live, verdict={"against": "live"})).verdict()
    assert project.value("ndcg", model="live") == pytest.approx(NDCG)
    counts = {"users_without_list": 1, "unknown_items": 1, "hidden_items": 1}
    assert verdict["outside"]["live"] == counts | {"later_users": 0, "later_items": 0}
    difference = verdict["against"]["differences"]["ndcg"]
    assert difference["mean"] == pytest.approx(verdict["recommended"]["ndcg"] - NDCG)
    assert difference["users"] == 3
    assert verdict["against"]["differences_with_list"]["ndcg"]["users"] == 2
    assert verdict["sentences"][1].startswith("Against live")
    assert verdict["recommended"]["model"] == "popularity"


def test_lists_that_know_the_future_get_a_warning(project):
    table([*LISTS, ("e", 1, "q")]).write_csv("live.csv")
    warnings = project.compute(tiny(project, LIVE)).verdict()["warnings"]
    [warning] = (warning for warning in warnings if "after the cut-off" in warning)
    assert "1 user and 1 item " in warning


@pytest.mark.parametrize(("day", "later"), [(2, 0), (3, 1)])
def test_a_row_that_was_left_out_shows_that_its_ids_existed(project, day, later):
    table([*LISTS, ("e", 1, "q")]).write_csv("live.csv")
    study = tiny(project, LIVE)
    study["datasets"]["d"]["interactions"]["where"] = {"event": ["purchase"]}
    bought = pl.read_csv("log.csv").with_columns(event=pl.lit("purchase"))
    time = bought["time"][-1].replace("-03T", f"-0{day}T")
    viewed = pl.DataFrame({"user": "e", "item": "q", "time": time, "event": "view"})
    pl.concat([bought, viewed]).write_csv("log.csv")
    verdict = project.compute(study).verdict()
    counts = verdict["outside"]["live"]
    assert (counts["later_users"], counts["later_items"]) == (later, later)
    assert any("after the cut-off" in warning for warning in verdict["warnings"]) == bool(later)


def test_of_dated_lists_the_newest_before_the_cutoff_counts(project):
    rows = [(*row, "2024-01-02 23:00") for row in LISTS]
    rows += [("a", 1, "z", "2024-01-01 23:00"), ("c", 1, "x", "2024-01-03 01:00")]
    table(rows, ("user", "rank", "item", "made")).write_csv("live.csv")
    with pytest.raises(driftcal.DriftcalError, match=r"rank 1 twice.*name their column as time"):
        project.compute(tiny(project, LIVE))
    project.compute(tiny(project, LIVE | {"time": "made"}))
    assert project.value("ndcg", model="live") == pytest.approx(NDCG)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,rank,item\n", "holds no lists"),
        ("user,rank,item\nA-1,1,x\n", "no user of live.csv is in the log"),
        ("user,rank,item\na,first,x\n", "line 2.*first"),
        ("user,rank,item\na,1,x\na,,y\n", "line 3: 'rank' is empty"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(project, text, message):
    (project.folder / "live.csv").write_text(text)
    with pytest.raises(driftcal.DriftcalError, match=message):
        project.compute(tiny(project, LIVE))


def test_a_models_own_lists_score_as_it_does_in_every_segment(project):
    dataset = saved(project.folder, synthetic())
    project.compute(config(dataset, models=["ease"]))
    project.parquet("lists/ease/all/*").filter(split="test").write_csv("live.csv")
    rows = project.compute(config(dataset, models={"ease": {}, "live": LIVE})).table("metrics")
    rows = rows.filter(pl.col("metric") != "valid_ndcg").sort("segment", "metric")
    live = rows.filter(model="live")["mean"]
    ease = rows.filter(model="ease", history="all")["mean"]
    assert len(live) > 40
    assert live.to_list() == pytest.approx(ease.to_list())
