"""`refresh`: the replay against a plain version, and what is advised and shipped from it."""

import json
import math
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from statistics import fmean
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from support.logs import saved, synthetic, with_arrivals, with_kinds
from support.project import Project, config

import driftcal
from driftcal.checking import validate
from driftcal.config.windows import Cutting
from driftcal.datasets.zones import from_microseconds
from driftcal.protocols.samples.windows import period_start
from driftcal.verdict.refreshing import longest_interval

ROWS = with_arrivals(with_kinds(synthetic()))
HOURS = {"never": 24, "6h": 6, "5 H": 5}


def study(project, rows=ROWS, **keys):
    dataset = saved(project.folder, rows)
    dataset["interactions"]["event"] = "event"
    return config(dataset, **{"refresh": {"every": ["6h", "5 H"]}, "min_users": 10} | keys)


def plain_row_ndcg(start, hours, target, repeats):
    """By user, for popularity on all history in the day from `start` on."""
    rows = ROWS.filter(pl.col("time") < start + timedelta(days=1)).rows()
    known_users = {user for user, _, time, _ in rows if time < start}
    gains, judged = defaultdict(list), set()
    if repeats == "mask":
        judged = {
            (user, item) for user, item, time, event in rows if time < start and event in target
        }
    for user, item, time, event in rows:
        if time < start or event not in target or user not in known_users or (user, item) in judged:
            continue
        judged.add((user, item))
        refresh = start + (time - start) // timedelta(hours=hours) * timedelta(hours=hours)
        earlier = [row for row in rows if row[2] < refresh]
        users_by_item = Counter(item for _, item in {row[:2] for row in earlier})
        if repeats == "mask":
            users_by_item -= Counter(
                {row[1]: 10**6 for row in earlier if row[0] == user and row[3] in target}
            )
        top = sorted(users_by_item, key=lambda item: (-users_by_item[item], item))[:10]
        gains[user].append(1 / math.log2(top.index(item) + 2) if item in top else 0)
    return {user: fmean(values) for user, values in gains.items()}


@pytest.mark.parametrize(("target", "repeats"), [(["buy"], "mask"), (["cart"], "allow")])
def test_row_ndcg_follows_its_definition(project, target, repeats):
    project.compute(study(project, folds=2, target=target, repeats=repeats))
    table = project.table("refresh")
    roles = ["recommended", "simple_rule", "baseline"]
    assert table["every", "role"].rows() == [(every, role) for every in HOURS for role in roles]
    starts = [datetime(2024, 1, day, tzinfo=UTC) for day in (7, 8)]
    for every, hours in HOURS.items():
        periods = [plain_row_ndcg(start, hours, target, repeats) for start in starts]
        measured = table.row(
            by_predicate=(pl.col("every") == every) & (pl.col("role") == "baseline"), named=True
        )
        assert measured["mean"] == pytest.approx(
            fmean(fmean(period.values()) for period in periods)
        )
        assert measured["users"] == len(periods[0].keys() | periods[1].keys())


def hourly_hits():
    """Eight days, in which nearly everyone reads an item within hours of its first row."""
    random, start = np.random.default_rng(0), datetime(2024, 1, 1, tzinfo=UTC)
    rows = [
        (f"u{user}", f"i{hour}", start + timedelta(hours=hour + random.uniform(0, 4)), "view")
        for hour in range(0, 188, 2)
        for user in random.choice(60, 20, replace=False)
    ]
    return pl.DataFrame(rows, ["user", "item", "time", "event"], orient="row").sort("time")


def hourly_study(project, rows, **keys):
    keys = {"models": ["blend"], "refresh": {"every": ["1h", "12h"]}, "test_rows": "all"} | keys
    return study(project, rows, **keys)


@pytest.fixture(scope="module")
def hourly(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("hourly"))
    return project.compute(hourly_study(project, hourly_hits()), "recommend")


def test_short_lived_items_get_the_advice_to_refresh_and_weights_for_that(hourly):
    advice = hourly.verdict()["refreshing"]
    assert (advice["every"], advice["chosen_on"]) == ("1h", "validation")
    assert advice["row_ndcg"]["1h"] > 0.5 > 0.2 > advice["row_ndcg"]["12h"]
    assert set(hourly.table("refresh")["role"]) == {"recommended", "baseline", "blend"}
    shipped = driftcal.Recommender.load(hourly.results / "s/deploy/model")
    data = driftcal.load(
        hourly_hits(),
        event="event",
        categories=pl.read_csv(hourly.folder / "tags.csv").rename({"tag": "category"}),
    )
    for refresh, is_same in (("1h", True), ("never", False)):
        fitted = driftcal.fit_recommender(data, size="1d", refresh=refresh)
        assert shipped.recommend().equals(fitted.recommend()) == is_same


def test_ship_may_name_another_interval_and_nothing_else(project):
    project.compute(study(project, refresh=None, ship={"refresh": "6h"}), "recommend")
    shipment = json.loads((project.results / "s/deploy/shipment.json").read_text())
    assert shipment["choice"]["setting"]["refresh"] == "6h"
    assert "the verdict's choice" in (project.results / "s/deploy/summary.txt").read_text()


@pytest.mark.slow
def test_rows_after_a_refresh_change_no_list_that_was_made_at_it(tmp_path, monkeypatch):
    noon, lists = datetime(2024, 1, 8, 12, tzinfo=UTC), []
    recommend = driftcal.Recommender.recommend

    def recording(recommender, users):
        if recommender.last_time < noon:
            lists[-1].append(recommend(recommender))
        return recommend(recommender, users)

    monkeypatch.setattr(driftcal.Recommender, "recommend", recording)
    rows = hourly_hits()
    other_item = pl.when(pl.col("time") >= noon).then(pl.lit("i186")).otherwise("item")
    for name, log in (("first", rows), ("second", rows.with_columns(item=other_item))):
        lists.append([])
        project = Project(tmp_path / name)
        project.compute(hourly_study(project, log, refresh={"every": "1h"}))
    # The validation day has 24 refreshes, and the test day has 13 up to and including noon.
    # Both days are also replayed with lists that are made once.
    assert len(lists[0]) == 24 + 13 + 2
    assert all(first.equals(second) for first, second in zip(*lists, strict=True))


def test_a_reranker_that_takes_no_updates_gets_a_warning_and_no_advice(project):
    given = study(
        project,
        models=["p3"],
        rerankers={"twra": {"weight": 0.5}},
        tolerance=1,
        verdict={"prefer": ["evenness"]},
    )
    verdict = project.compute(given).verdict()
    assert verdict["recommended"]["reranker"] == "twra"
    assert verdict["refreshing"] is None
    assert any("twra makes all users' lists together" in text for text in verdict["warnings"])
    recommended = project.table("refresh").filter(role="recommended")
    assert recommended["mean"].is_null().to_list() == [False, True, True]


def test_the_longest_interval_that_is_accurate_enough_is_advised():
    noise = np.random.default_rng(0).normal(0, 1, (4, 400))
    means = {"never": 0.1, "1d": 0.4, "6h": 0.47, "1h": 0.5}

    def series(deviation):
        centred = deviation * (noise - noise.mean(axis=1, keepdims=True))
        return {
            every: mean + row for (every, mean), row in zip(means.items(), centred, strict=True)
        }

    assert longest_interval(series(0.01), tolerance=0.1) == "6h"
    assert longest_interval(series(0.01), tolerance=0) == "1h"
    assert longest_interval(series(1), tolerance=0) == "1d"  # Only never is significantly worse.


@pytest.mark.parametrize(
    ("cutting", "start"),
    [
        ({"size": "1w"}, datetime(2024, 3, 25)),
        ({"size": "1mo"}, datetime(2024, 3, 1)),
        ({"size": "1d", "anchor": "latest"}, datetime(2024, 4, 1, 9, 0, 0, 1)),
    ],
)
def test_a_period_starts_where_its_window_does(cutting, start):
    zone = ZoneInfo("Europe/Berlin")
    clock = {"end": "2024-04-03T07:00:00+00:00", "zone": zone.key, "window": 2}
    assert from_microseconds(period_start(Cutting(**cutting), clock)) == start.replace(tzinfo=zone)


def test_an_interval_finer_than_the_times_is_refused(project):
    by_day = ROWS.with_columns(pl.col("time").dt.truncate("1d"))
    message = "refresh.every: .* is finer than the log's times, which lie at least 1 day apart"
    with pytest.raises(driftcal.DriftcalError, match=message):
        project.compute(study(project, by_day))
    with pytest.raises(driftcal.DriftcalError, match="refresh: 1h is finer"):
        driftcal.fit_recommender(driftcal.load(by_day), size="1d", refresh="1h")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"refresh": {"every": "hourly"}}, "write the interval 'hourly' like"),
        ({"refresh": {"every": ["1d", "24h"]}}, "one interval twice"),
        ({"refresh": {"every": "never"}}, "needs an interval"),
        ({"refresh": {"every": "2d"}}, "2d is longer than a period of 1 day"),
        ({"refresh": {"every": "1s"}}, "86,400 refreshes in a period of 1 day, over the limit"),
        ({"ship": {"refresh": "1w"}}, "ship.refresh: 1w is longer"),
        ({"ship": {"refresh": "1h", "history": "all"}}, "model: this key is required"),
    ],
)
def test_a_wrong_interval_is_refused_with_its_cause(keys, message):
    with pytest.raises(driftcal.DriftcalError, match=message):
        validate(config(**keys))
