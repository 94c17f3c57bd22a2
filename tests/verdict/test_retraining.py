"""What older lists lose, and the interval of retraining that follows from it."""

from datetime import UTC, datetime, timedelta
from math import log2

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import config

import driftcal
from driftcal.verdict.retraining import longest_interval

LAST_DAY = datetime(2024, 1, 8, tzinfo=UTC)


def test_aged_lists_are_those_of_the_older_log(project):
    rows = synthetic()
    dataset = saved(project.folder, rows)
    study = config(dataset, windows={"size": "1d", "lengths": [1]}, retraining={"ages": [1, 3]})
    verdict = project.compute(study).verdict()
    ndcg = dict(project.table("retraining").filter(metric="ndcg").select("age", "mean").rows())
    assert ndcg[0] == pytest.approx(verdict["recommended"]["ndcg"])
    assert verdict["recommended"]["history"] == "all"

    past = rows.filter(pl.col("time") < LAST_DAY)
    split = driftcal.forward(driftcal.load(**dataset), "1d")
    for age in (1, 3):
        older = past.filter(pl.col("time") < LAST_DAY - timedelta(days=age))
        lists = (
            past.select("user")
            .unique()
            .join(older.group_by("item").agg(pl.col("user").n_unique().alias("n")), how="cross")
            .join(past, ["user", "item"], "anti")
        )
        worst = driftcal.measure(split, tied_in_order(lists, rows, hits_first=False))["ndcg"]
        best = driftcal.measure(split, tied_in_order(lists, rows, hits_first=True))["ndcg"]
        assert worst - 1e-9 <= ndcg[age] <= best + 1e-9
    assert any(sentence.startswith("Retrain at least every") for sentence in verdict["sentences"])


def tied_in_order(lists, rows, hits_first):
    """Equally popular items may come in any order, so these two bound the NDCG."""
    hits = rows.filter(pl.col("time") >= LAST_DAY).select("user", "item", hit=1).unique()
    ordered = lists.join(hits, ["user", "item"], "left").fill_null(0)
    ordered = ordered.sort("n", "hit", descending=[True, hits_first])
    return ordered.with_columns(rank=pl.int_range(1, pl.len() + 1).over("user"))


@pytest.mark.parametrize(
    ("tolerance", "every", "loss"), [(0.01, 1, 0), (0.1, 3, 0.1), (0.16, 4, 0.15), (0.5, 5, 0.2)]
)
def test_the_interval_is_the_longest_whose_mean_loss_is_tolerated(tolerance, every, loss):
    ndcg = {0: 0.5, 1: 0.45, 4: 0.3}
    interval = longest_interval(ndcg.get, list(ndcg), 1, tolerance)
    assert interval == (every, pytest.approx(loss), every == 5)


@pytest.mark.parametrize(
    ("horizon", "tolerance", "expected", "measured"),
    [
        (1, 0.01, (1, 0, False), {0, 1}),
        (2, 0.2, (6, (0.2 + 0.3) / 3, True), {0, 2, 4}),
        (3, 0.2, (6, 0.25 / 2, True), {0, 2, 4}),
        (4, 0.2, (8, 0.3 / 2, True), {0, 4}),
        (4, 0.1, (4, 0, False), {0, 4}),
        (5, 0.1, (5, 0, True), {0}),
    ],
)
def test_intervals_are_whole_horizons_and_only_the_ages_that_decide_are_fitted(
    horizon, tolerance, expected, measured
):
    ndcg, asked = {0: 1, 1: 0.9, 2: 0.8, 4: 0.7}, set()

    def ndcg_at(age):
        asked.add(age)
        return ndcg[age]

    assert longest_interval(ndcg_at, list(ndcg), horizon, tolerance) == pytest.approx(expected)
    assert asked == measured


def test_lists_that_score_nothing_give_no_interval():
    assert longest_interval({0: 0, 1: 0.1}.get, [0, 1], 1, 0.1) is None


def daily_hits(project, days, last_day_has_a_hit=True, **study):
    """Return the verdict on a log where 34 of 60 users take each day's hit, and 26 a staple.

    Guests take the staple, and the hit of the next day. So a fresh list of two has the staple and
    then the hit, and an older one has a stale hit in second place.
    """
    # One early row for each hit makes them all candidates at every cut-off.
    rows = [("early", f"hit{day}", datetime(2024, 1, 1, 12)) for day in range(days)]
    for day in range(days):
        time = datetime(2024, 1, 1, 12) + timedelta(days=day)
        takers = 34 if last_day_has_a_hit or day < days - 1 else 0
        rows += [(f"u{n}", f"hit{day}" if n < takers else "staple", time) for n in range(60)]
        for guest in range(100 + 40 * day):
            rows += [(f"g{day}-{guest}", item, time) for item in ("staple", f"hit{day + 1}")]
    dataset = saved(project.folder, pl.DataFrame(rows, ["user", "item", "time"], orient="row"))
    windows, retraining = {"size": "1d", "lengths": [1]}, {"ages": [1, 2, 4]}
    study |= {"windows": windows, "top_k": 2, "repeats": "allow", "retraining": retraining}
    return project.compute(config(dataset, **study)).verdict()


HITS = 34 / log2(3)
#: The share of NDCG that a list loses with the hit.
STALE = HITS / (HITS + 26)


@pytest.mark.parametrize(("last_day_has_a_hit", "test_loss"), [(True, STALE), (False, 0)])
def test_the_test_period_is_reported_but_does_not_choose(project, last_day_has_a_hit, test_loss):
    advice = daily_hits(project, 8, last_day_has_a_hit)["retraining"]
    assert (advice["every"], advice["chosen_on"]) == (1, "validation")
    assert advice["validation_loss_by_age"] == {"1": pytest.approx(STALE)}
    assert advice["loss_by_age"] == pytest.approx(dict.fromkeys("124", test_loss))
    assert project.table("retraining")["age"].unique().sort().to_list() == [0, 1, 2, 4]


@pytest.mark.parametrize(("days", "chosen_on"), [(6, "test"), (7, "validation")])
def test_a_log_too_short_for_validation_chooses_on_the_test_and_says_so(project, days, chosen_on):
    verdict = daily_hits(project, days, tolerance=0.5)
    advice = verdict["retraining"]
    assert (advice["every"], advice["chosen_on"]) == (5, chosen_on)
    assert advice["loss"] == pytest.approx(4 * STALE / 5)
    assert ("rests on the test period" in " ".join(verdict["sentences"])) == (chosen_on == "test")


def test_a_longer_horizon_gives_advice_in_whole_horizons(project):
    verdict = daily_hits(project, 13, horizon=4)
    # Of their four hits, 34 users find one in a fresh list. The other 26 always find the staple.
    hits = HITS / (1 + 1 / log2(3))
    assert verdict["retraining"]["validation_loss_by_age"] == {
        "4": pytest.approx(hits / (hits + 26))
    }
    assert verdict["retraining"]["every"] == 4
    assert "relative to retraining once a horizon" in " ".join(verdict["sentences"])


def test_an_age_before_the_log_began_is_refused(project):
    with pytest.raises(driftcal.DriftcalError, match=r"retraining\.ages needs 52 windows"):
        project.compute(config(retraining={"ages": [1, 50]}))
