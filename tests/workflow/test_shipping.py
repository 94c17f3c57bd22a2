"""What the `recommend` target writes."""

from datetime import UTC, datetime

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import config

import driftcal


def deployed(project, name):
    return pl.read_csv(project.results / "s/deploy" / f"{name}.csv")


def test_scores_the_fallback_and_the_most_shown_match_plain_counts(project):
    rows = synthetic()
    given = config(saved(project.folder, rows), ship={"model": "popularity", "history": "all"})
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
    assert "your choice under ship" in (project.results / "s/deploy/summary.txt").read_text()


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
