"""What a user's re-ranker has for a calibration of its own: the timed rows, and `calibrate`."""

import numpy as np
import polars as pl
import pytest
from support import serving
from support.logs import synthetic, with_kinds
from support.project import SMALL

import driftcal
from driftcal import DriftcalError


def spy(seen):
    class Spy(driftcal.Reranker):
        def __init__(self):
            pass

        def rerank(self, block, context):
            rows = context.rows()
            seen["rows"] = rows.with_columns(
                user=context.user_ids[rows["user"]], item=context.item_ids[rows["item"]]
            ).cast({"user": pl.String, "item": pl.String})
            seen["trained_on"] = context.training.events()
            rows.drop_in_place("time")  # It must not reach the next call.
            return block.top(context.k)[0]

    return Spy


def test_a_reranker_gets_every_row_before_the_cutoff_whatever_the_model_trains_on():
    rows, seen = with_kinds(synthetic()), {}
    split = driftcal.forward(driftcal.load(rows, event="event"), "1d", 2)
    driftcal.recommend(driftcal.fit(split, "popularity", events=["buy"]), spy(seen))
    before = rows.filter(pl.col("time").dt.day() < SMALL["days"])
    expected = before.with_columns(window=SMALL["days"] - pl.col("time").dt.day())
    assert sorted(seen["rows"].select(expected.columns).rows()) == sorted(expected.rows())
    assert seen["rows"]["time"].is_sorted()
    trained_on = expected.filter(pl.col("window") <= 2, event="buy").unique(["user", "item"])
    assert len(seen["trained_on"]) == len(trained_on)


def test_with_held_out_rows_it_gets_the_training_rows():
    seen = {}
    split = driftcal.split(driftcal.cut(driftcal.load(synthetic=SMALL)), "leave_last_out")
    driftcal.recommend(driftcal.fit(split, "popularity"), spy(seen))
    assert seen["rows"].columns == ["user", "item", "time"]
    assert len(seen["rows"]) == SMALL["interactions"] - SMALL["users"]


def test_a_served_reranker_gets_the_rows_of_an_update():
    seen = {}
    recommender = serving.fit("ease", spy(seen), length=1)
    recommender.update(serving.LATE)
    recommender.recommend(["u001"])
    assert sorted(seen["rows"].drop("window").rows()) == sorted(serving.ROWS.rows())


def aiming_at(targets_of, **options):
    class Mine(driftcal.Reranker):
        def __init__(self):
            pass

        def rerank(self, block, context):
            counts = context.task.history[block.users] @ context.item_categories
            return driftcal.calibrate(block, context, targets_of(counts), **options)

    return Mine


@pytest.fixture(scope="module")
def fitted():
    return driftcal.fit(driftcal.forward(driftcal.load(synthetic=SMALL), "1d", 2), "ease")


@pytest.mark.parametrize(
    "targets_of", [lambda counts: counts, lambda counts: 1e-300 * counts.toarray()]
)
def test_calibrate_gives_the_lists_of_calibrated_for_its_targets_at_any_scale(fitted, targets_of):
    expected = driftcal.recommend(fitted, "calibrated", weight=0.7, profile="all")
    assert driftcal.recommend(fitted, aiming_at(targets_of, weight=0.7)).equals(expected)


def test_a_user_without_a_target_keeps_the_models_list(fitted):
    assert driftcal.recommend(fitted, aiming_at(lambda counts: 0 * counts)).equals(
        driftcal.recommend(fitted)
    )


@pytest.mark.parametrize(
    ("targets_of", "options", "message"),
    [
        (lambda counts: counts[:5], {}, r"the shape \(\d+, 6\); it got \(5, 6\)"),
        (lambda counts: -counts, {}, "not negative"),
        (lambda counts: counts * np.nan, {}, "finite"),
        (lambda counts: counts, {"weight": 2}, "calibrate: weight"),
    ],
)
def test_wrong_arguments_are_refused(fitted, targets_of, options, message):
    with pytest.raises(DriftcalError, match=message):
        driftcal.recommend(fitted, aiming_at(targets_of, **options))
