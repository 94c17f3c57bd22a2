"""The three targets of calibration, on a case that is worked by hand."""

import math

import polars as pl
import pytest
from support.logs import daily, synthetic
from support.project import SMALL

import driftcal

# Capital letters are in one category, and small letters in the other. The user a has had A and B
# on the first two days and x on the third, and takes y in the test.
DAYS = [["aA", "bC", "by", "bz"], ["aB", "bA"], ["ax", "bB"], ["ay"]]
TAGS = pl.DataFrame({"item": list("ABCxyz"), "category": ["big"] * 3 + ["small"] * 3})
LISTS = pl.DataFrame({"user": "a", "rank": [1, 2], "item": ["C", "z"]})
TARGETS = ("past", "window", "test")


def divergence(*target):
    """From a list that is half in each category."""
    return sum(p * math.log2(p / (0.99 * 0.5 + 0.01 * p)) for p in target if p)


def with_targets(kind):
    return {target: {"type": kind, "target": target} for target in TARGETS}


@pytest.mark.parametrize(
    ("history", "window"),
    [({"length": 2}, (1 / 2, 1 / 2)), ({}, (2 / 3, 1 / 3)), ({"half_life": 1}, (3 / 7, 4 / 7))],
)
def test_under_forward_each_target_has_its_own_items(history, window):
    data = driftcal.load(daily(DAYS), categories=TAGS)
    split = driftcal.forward(data, "1d", **history, metrics=with_targets("miscalibration"))
    means = driftcal.measure(split, LISTS)
    assert [means[target] for target in TARGETS] == pytest.approx(
        [divergence(2 / 3, 1 / 3), divergence(*window), divergence(0, 1)]
    )
    assert means["miscalibration"] == means["test"]


def test_the_usual_metric_can_have_another_target_and_its_label_says_so():
    data = driftcal.load(daily(DAYS), categories=TAGS)
    split = driftcal.forward(data, "1d", metrics={"miscalibration": {"target": "Past"}})
    assert driftcal.measure(split, LISTS)["miscalibration"] == pytest.approx(
        divergence(2 / 3, 1 / 3)
    )
    assert split.experiment.metrics.label("miscalibration") == "Miscalibration vs. past"


def test_with_held_out_rows_the_window_is_the_past_and_the_test_together():
    rows = synthetic()
    tags = rows.select("item", category=pl.col("item").str.tail(1)).unique()
    window = driftcal.cut(driftcal.load(rows, categories=tags), "1d", SMALL["days"])
    split = driftcal.split(window, "in_window", metrics=["hellinger"])
    lists = driftcal.recommend(driftcal.fit(split, "popularity"))
    with_all = driftcal.split(window, "in_window", metrics=with_targets("hellinger"))
    measured = driftcal.measure(with_all, lists, per_user=True).row(0, named=True)
    assert measured["window"] == driftcal.measure(split, lists, per_user=True)["hellinger"][0]

    def shares(items):
        return {tag: sum(item[-1] == tag for item in items) / len(items) for tag in "0123456789"}

    listed = shares(lists.filter(user=measured["user"])["item"].to_list())
    tested = set(split.context.item_ids[split.test.relevant[[0]].indices])
    every = set(rows.filter(user=measured["user"])["item"])
    for target, items in (("window", every), ("past", every - tested), ("test", tested)):
        squares = [(share**0.5 - listed[tag] ** 0.5) ** 2 for tag, share in shares(items).items()]
        assert measured[target] == pytest.approx(math.sqrt(sum(squares) / 2))
