"""What the `recommend` target writes."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import config

import driftcal

PLAIN = {"model": "popularity", "history": "all"}


def account(project):
    """The sentences that the target prints about its lists."""
    return (project.results / "s/deploy/summary.txt").read_text()


def deployed(project, name):
    return pl.read_csv(project.results / "s/deploy" / f"{name}.csv")


def test_scores_the_fallback_and_the_most_shown_match_plain_counts(project):
    rows = synthetic()
    given = config(saved(project.folder, rows), ship=PLAIN)
    lists = project.compute(given, "recommend").parquet("recommendations.parquet")
    assert pl.read_csv(project.results / "s/recommendations.csv").rows() == lists.rows()
    users = dict(rows.group_by("item").agg(pl.n_unique("user")).rows())
    assert lists["score"].to_list() == [users[item] for item in lists["item"]]

    last_day = rows.filter(pl.col("time") >= datetime(2024, 1, 8, tzinfo=UTC))
    recent = dict(last_day.group_by("item").agg(pl.n_unique("user")).rows())
    fallback = deployed(project, "fallback")["item"]
    assert [recent[item] for item in fallback] == sorted(recent.values(), reverse=True)[:10]
    item, count, share, _ = deployed(project, "most_shown").row(0)
    assert count == (lists["item"] == item).sum() == lists["item"].value_counts()["count"].max()
    assert share == pytest.approx(count / 120)


@pytest.mark.parametrize("as_file", [False, True])
def test_excluded_items_are_in_no_list_and_lists_stay_full(project, as_file):
    rows = synthetic()
    barred = rows["item"].value_counts(sort=True)["item"].head(5).to_list()
    pl.DataFrame({"sku": barred}).write_csv("barred.csv")
    given = config(
        saved(project.folder, rows),
        models=["ease"],
        rerankers=["balanced"],
        ship={"model": "ease", "history": "window-2", "reranker": "balanced", "spread": 3},
        exclude={"path": "barred.csv", "item": "sku"} if as_file else barred,
    )
    lists = project.compute(given, "recommend").parquet("recommendations.parquet")
    assert lists.height == 1200
    assert not set(barred) & {*lists["item"], *deployed(project, "fallback")["item"]}
    assert deployed(project, "prices")["price"].min() > 0
    assert "your choice under ship" in account(project)


@pytest.mark.parametrize(
    ("ship", "message"),
    [
        ({"model": "popular"}, "popularity"),
        ({"model": "popularity"}, "ship.history: give one of"),
        ({"model": "popularity", "history": "all", "reranker": "twra"}, "one value for weight"),
    ],
)
def test_a_setting_that_cannot_be_shipped_is_refused_before_any_job(project, ship, message):
    with pytest.raises(driftcal.DriftcalError, match=message):
        project.compute(config(rerankers={"twra": {"weight": [0.1, 0.2]}}, ship=ship))
    assert not project.results.exists()


def test_the_account_names_a_shipped_setting_in_full(project):
    dataset = saved(project.folder, synthetic()) | {"categories": None}
    ship = PLAIN | {"reranker": "balanced", "spread": 2}
    project.compute(
        config(dataset, rerankers={"balanced": {"spread": [0, 2]}}, ship=ship), "recommend"
    )
    assert account(project).startswith(
        "Made lists for 120 users with popularity on all history, re-ranked with balanced at "
        "weight 0 and spread 2. That is your choice under ship.\n"
        "Every list is full, with 10 items.\n"
    )
    assert "Warning" not in account(project)
    assert "no list" not in account(project)


def shipped(project, rows, read=None, prepare=(), **study):
    """The lists of popularity on all history. `read` has more keys for the log's entry."""
    dataset = saved(project.folder, rows, prepare=list(prepare))
    dataset["interactions"] |= read or {}
    project.compute(config(dataset, ship=PLAIN, **study), "recommend")
    return project.parquet("recommendations.parquet")


def stock(project, items):
    """Write a file of these items, and return its entry for the config."""
    (project.folder / "stock.csv").write_text("".join(f"{line}\n" for line in ("item", *items)))
    return {"path": "stock.csv", "item": "item"}


@pytest.mark.parametrize("as_file", [False, True])
def test_excluded_ids_that_match_nothing_are_counted_and_named(project, as_file):
    items = ["i01", "io2"]
    lists = shipped(project, synthetic(), exclude=stock(project, items) if as_file else items)
    assert "i01" not in lists["item"]
    assert "Warning: exclude names 1 item that the log does not have" in account(project)
    assert ": 'io2'. A mistyped ID" in account(project)


def test_an_exclude_file_with_only_its_header_excludes_nothing(project):
    lists = shipped(project, synthetic(), exclude=stock(project, []))
    assert "Warning" not in account(project)
    assert lists.equals(shipped(project, synthetic()))


def test_available_items_that_the_log_lacks_are_counted(project):
    rows = synthetic()
    known = rows["item"].unique().to_list()
    shipped(project, rows, available=stock(project, known))
    assert "cannot be shown" not in account(project)
    shipped(project, rows, available=stock(project, [*known, *(f"new{n}" for n in range(7))]))
    assert "Warning: available names 7 items that cannot be shown" in account(project)
    assert "'new4' and 2 more" in account(project)


def test_full_short_and_missing_lists_are_counted(project):
    rows = synthetic()
    offered = rows["item"].value_counts(sort=True)["item"].head(2).to_list()
    shipped(project, rows, available=stock(project, offered), top_k=2)
    had = [len(set(items) & set(offered)) for items in rows.group_by("user").agg("item")["item"]]
    assert {0, 1, 2} == set(had)
    full, short, empty = map(had.count, (0, 1, 2))
    said = f"{full} got a full list of 2, {short} a short list and {empty} no list."
    assert said in account(project)


@pytest.mark.parametrize("when", ["read", "prepared"])
def test_an_item_that_a_user_rated_low_is_not_offered_to_them(project, when):
    rows = synthetic().with_columns(stars=5)
    first = shipped(project, rows).filter(rank=1)
    disliked = first.head(10).select("user", "item", time=rows["time"].min(), stars=1)
    only_low = disliked.head(1).with_columns(user=pl.lit("critic"))
    rated, limit = pl.concat([rows, disliked, only_low]), {"min_rating": 3}
    if when == "read":
        lists = shipped(project, rated, {"rating": "stars"} | limit)
    else:
        lists = shipped(project, rated, {"rating": "stars"}, prepare=[limit])
    assert lists.join(disliked, ["user", "item"]).is_empty()
    assert lists.height == 1200
    assert lists.filter(rank=1).tail(110).equals(first.tail(110))
    assert "The log has 1 more user with no list" in account(project)


@pytest.mark.parametrize(("prefix", "is_changed"), [("-i", True), ("=", True), ("-1", False)])
def test_ids_that_the_csv_files_guard_are_told_of_and_true_in_parquet(project, prefix, is_changed):
    rows = synthetic().with_columns(pl.col("item").str.replace("i", prefix))
    shipped(project, rows)
    assert ("have an apostrophe before" in account(project)) == is_changed
    for name in ("recommendations", "deploy/fallback", "deploy/most_shown"):
        true = project.parquet(f"{name}.parquet")["item"]
        written = pl.read_csv(project.results / f"s/{name}.csv", infer_schema=False)["item"]
        assert set(true) <= set(rows["item"])
        assert written.to_list() == [f"'{item}" if is_changed else item for item in true]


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
    project.compute(given, "recommend")
    lists = project.parquet("recommendations.parquet")
    assert lists.columns == ["user", "rank", "item", "score"]
    assert len(lists) == 3 * rows["user"].n_unique()
    assert set(lists["item"]) <= set(stock)
    assert lists.join(rows, ["user", "item"]).is_empty()


def test_lists_to_deploy_use_the_rows_after_the_evaluations_end(project):
    rows = synthetic()
    newcomer = rows.tail(5).with_columns(user=pl.lit("new"), time=rows["time"].max())
    stray = rows.head(1).with_columns(user=pl.lit("stray"), time=datetime(2099, 1, 1, tzinfo=UTC))
    windows = {"size": "1d", "lengths": [2], "end": "2024-01-06"}
    given = config(saved(project.folder, pl.concat([rows, newcomer, stray])), windows=windows)
    lists = project.compute(given, "recommend").parquet("recommendations.parquet")
    assert set(lists["user"]) == {*rows["user"], "new"}
    assert lists.join(rows, ["user", "item"]).is_empty()


def test_a_few_late_rows_stop_the_lists_to_deploy_and_the_advice_works(project):
    rows = synthetic()
    late = rows.head(3).with_columns(time=rows["time"].max() + timedelta(days=2))
    windows = {"size": "1d", "lengths": [2], "end": "2024-01-08"}
    given = config(saved(project.folder, pl.concat([rows, late])), windows=windows)
    with pytest.raises(driftcal.DriftcalError, match=r"prepare: \[{until: 2024-01-08}\]"):
        project.compute(given, "recommend")
    given["datasets"]["d"]["prepare"] = [{"until": "2024-01-08"}]
    assert project.compute(given, "recommend").parquet("recommendations.parquet").height == 1200
