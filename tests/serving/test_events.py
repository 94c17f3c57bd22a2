"""A recommender on a log with kinds of event."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.logs import saved, synthetic, with_arrivals, with_kinds
from support.project import config
from support.serving import EARLY, LATE, USERS, fit, items_of, row

import driftcal

FITTED, LATER = with_kinds(EARLY), with_kinds(LATE)


def fit_on(rows, model, **keys):
    return fit(model, rows=rows, dataset={"event": "event"}, **{"target": ["buy"]} | keys)


@pytest.mark.parametrize("history", [{}, {"length": 2}, {"half_life": 1}])
@pytest.mark.parametrize("events", [{}, {"events": ["cart"]}])
@pytest.mark.parametrize("model", ["popularity", "repeat"])
def test_counting_models_are_after_updates_as_if_fitted_anew(model, events, history):
    updated = fit_on(FITTED, {"type": model, **events}, **history)
    for piece in LATER.sort("event").iter_slices(300):
        updated.update(piece)
        updated.recommend(USERS[0])
    anew = fit_on(pl.concat([FITTED, LATER]), {"type": model, **events}, **history)
    assert_frame_equal(updated.recommend(USERS), anew.recommend(USERS))


def test_only_a_target_event_hides_an_item():
    recommender = fit_on(FITTED, "repeat", half_life=1, repeats="mask")
    recommender.update(pl.concat([row(USERS[0], "new", event="view")] * 5))
    assert items_of(recommender, USERS[0])[0] == "new"
    recommender.update(row(USERS[0], "new", event="Buy"))
    assert "new" not in items_of(recommender, USERS[0], k=1000)


@pytest.mark.parametrize("keys", [{}, {"refresh": "6h"}])
def test_blend_is_the_same_after_saving_and_however_the_updates_are_cut(keys, tmp_path):
    at_once = fit_on(FITTED, "blend", **keys)
    at_once.save(tmp_path / "fitted")
    at_once.update(LATER)
    in_pieces = driftcal.Recommender.load(tmp_path / "fitted")
    for piece in LATER.iter_slices(200):
        in_pieces.update(piece)
    in_pieces.save(tmp_path / "updated")
    for other in (in_pieces, driftcal.Recommender.load(tmp_path / "updated")):
        assert_frame_equal(other.recommend(USERS), at_once.recommend(USERS), rel_tol=1e-3)


def test_blend_on_some_events_scores_as_on_a_log_that_has_no_others():
    viewed_only = pl.concat([row("a viewer", item, event="view") for item in ("a", "z")])
    is_bought = pl.col("event") == "buy"
    last = row(USERS[0], "i05", event="buy")  # So that both logs end together.
    fitted, later = pl.concat([FITTED, viewed_only, last]), pl.concat([viewed_only, LATER])
    on_some = fit_on(fitted, {"type": "blend", "events": "buy"})
    on_all = fit_on(fitted.filter(is_bought), "blend")
    on_some.update(later)
    on_all.update(later.filter(is_bought))
    buyers = later.filter(is_bought)["user"]
    assert_frame_equal(on_some.recommend(buyers), on_all.recommend(buyers), rel_tol=1e-4)
    assert items_of(on_some, "a viewer") == items_of(on_some, "a viewer", k=20)[:10] != []


def test_an_update_needs_the_event_and_warns_of_an_unknown_one():
    recommender = fit_on(FITTED, "repeat")
    with pytest.raises(driftcal.DriftcalError, match="no column 'event'"):
        recommender.update(row(USERS[0], "new"))
    with pytest.warns(UserWarning, match="no event 'wish', but only 'buy', 'cart' and 'view'"):
        recommender.update(pl.concat([row(USERS[0], "new", event="wish")] * 9))
    assert items_of(recommender, USERS[0])[0] == "new"


def test_retrain_measures_the_target_and_warns_once_that_has_stopped(project):
    def ship(rows, target):
        dataset = saved(project.folder, rows)
        dataset["interactions"]["event"] = "event"
        given = config(dataset, target="buy", test_rows="all", min_users=5)
        project.compute(given, target)
        return (project.results / "s/deploy/summary.txt").read_text()

    rows = with_arrivals(with_kinds(synthetic()))
    past = rows.filter(pl.col("time").dt.day() <= 6)
    assert "Warning" not in ship(past, "recommend")
    renamed = pl.when(pl.col("time").dt.day() == 8).then(pl.lit("order")).otherwise("event")
    is_kept = (pl.col("time").dt.day() != 7) | (pl.col("time").dt.hour() < 12)
    rows = rows.with_columns(event=renamed).filter(is_kept)
    assert "no row with the event buy after 2024-01-07" in ship(rows, "retrain")

    bought = rows.filter(event="buy").select("user", "item").unique()
    relevant = bought.join(past.filter(event="buy"), ["user", "item"], "anti")
    relevant = relevant.join(past, "user", "semi")
    [score] = pl.read_csv(project.results / "s/deploy/scorecard.csv").to_dicts()
    assert score["users"] == relevant["user"].n_unique()
