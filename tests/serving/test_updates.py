"""What taking in new rows does to each model, against fresh fits and plain formulas."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from support.serving import EARLY, LATE, MODELS, ROWS, USERS, fit, items_of, row

import driftcal
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.population import HALF_LIVES

ITEMS = EARLY["item"].unique().sort().to_list()
LAST = ROWS["time"].max()


def matrix(rows, users=USERS, items=ITEMS):
    """Users by items, with 1 for each pair."""
    pairs = set(rows.select("user", "item").rows())
    return np.array([[(user, item) in pairs for item in items] for user in users], float)


def assert_scores(recommender, expected, users=USERS):
    """`expected` is those users by the early items."""
    lists = recommender.recommend(users, k=100).filter(pl.col("item").is_in(ITEMS))
    places = [list(map(ids.index, lists[name])) for ids, name in ((users, "user"), (ITEMS, "item"))]
    np.testing.assert_allclose(lists["score"], expected[*places], rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_rows_hide_items_and_give_the_same_lists_in_one_call_in_several_and_loaded(model, tmp_path):
    fit(model, {"type": "balanced", "spread": 2}, length=4).save(tmp_path)
    at_once, in_pieces = driftcal.Recommender.load(tmp_path), driftcal.Recommender.load(tmp_path)
    at_once.update(LATE)
    for piece in (*LATE.head(5).iter_slices(1), *LATE.slice(5).iter_slices(300)):
        in_pieces.update(piece)
        in_pieces.recommend(piece["user"][0])
    in_pieces.save(tmp_path)
    lists = at_once.recommend(USERS)
    assert lists.height == 10 * len(USERS)
    assert_frame_equal(in_pieces.recommend(USERS), lists)
    assert_frame_equal(driftcal.Recommender.load(tmp_path).recommend(USERS), lists)
    if model != "repeat":
        assert lists.join(ROWS, ["user", "item"]).is_empty()
    assert items_of(at_once, "u007") != items_of(at_once, "nobody")


@pytest.mark.parametrize("model", ["popularity", "repeat"])
@pytest.mark.parametrize("keys", [{}, {"length": 2}, {"half_life": 1}, {"size": "5h", "length": 9}])
def test_counting_models_are_as_if_fitted_anew(model, keys):
    updated = fit(model, "trending", **keys)
    updated.update(LATE.sample(fraction=1, shuffle=True, seed=0))
    users = [*USERS, "nobody"]
    anew = fit(model, "trending", ROWS, **keys)
    assert_frame_equal(updated.recommend(users, k=100), anew.recommend(users, k=100))


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("0prstuz")), max_size=12))
def test_ties_go_by_popularity_and_then_by_id_after_each_row(pairs):
    rows = pl.concat([row("a", "q"), row("b", "q"), row("b", "s"), row("c", "t")])
    recommender = fit(rows=rows, repeats="allow", dataset={"categories": None})
    for user, item in pairs:
        recommender.update(row(user, item))
        rows = pl.concat([rows, row(user, item)])
        users = rows.group_by("item").agg(pl.n_unique("user"))
        assert (
            items_of(recommender, "a")
            == users.sort(-pl.col("user").cast(int), "item")["item"].to_list()
        )


@pytest.mark.parametrize("max_items", [None, 12])
def test_ease_scores_the_profile_in_the_moved_window_with_the_weights_that_it_has(max_items):
    def last_days(rows):
        return rows.filter(pl.col("time") > rows["time"].max() - timedelta(days=4))

    recommender = fit({"type": "ease", "max_items": max_items}, length=4)
    recommender.update(LATE)
    fitted = matrix(last_days(EARLY))
    fitted[:, np.argsort(-fitted.sum(axis=0), kind="stable")[max_items or len(ITEMS) :]] = 0
    inverse = np.linalg.inv(fitted.T @ fitted + 250 * np.eye(len(ITEMS)))
    weights = -inverse / np.diag(inverse) * (1 - np.eye(len(ITEMS)))
    users = last_days(ROWS)["user"].unique().to_list()
    assert_scores(recommender, matrix(last_days(ROWS), users) @ weights, users)


@pytest.mark.parametrize("limits", [{}, {"DENSE_ITEMS": 0}, {"DENSE_ITEMS": 0, "MOST_PATHS": 0}])
def test_the_walk_starts_from_the_new_profile(limits, monkeypatch):
    for name, value in limits.items():
        monkeypatch.setattr(f"driftcal.models.random_walk.{name}", value)
    recommender = fit("p3")
    recommender.update(LATE)
    fitted, now = matrix(EARLY), matrix(ROWS)
    steps = (fitted / fitted.sum(axis=0)).T @ (fitted / fitted.sum(axis=1, keepdims=True).clip(1))
    assert_scores(recommender, now / now.sum(axis=1, keepdims=True) @ steps)


def test_ials_solves_for_the_users_with_new_rows_as_implicit_does():
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    recommender = fit("ials")
    before, users = recommender.recommend("u002"), ["u001", "u007"]
    recommender.update(LATE.filter(pl.col("user").is_in(users), pl.col("item").is_in(ITEMS)))
    solver = AlternatingLeastSquares(factors=8, regularization=30, num_threads=1)
    solver.item_factors = recommender.methods.model.item_factors
    factors = solver.recalculate_user([0, 1], csr_matrix(4 * matrix(ROWS, users), dtype="f4"))
    assert_scores(recommender, factors @ solver.item_factors.T, users)
    assert recommender.recommend("u002").equals(before)


def test_sasrec_reads_a_new_users_sequence_as_it_read_the_same_one_in_the_fit():
    rows = EARLY.unique(["user", "item"]).unique(["user", "time"]).sort(pl.all())
    recommender = fit("sasrec", rows=rows)
    twin = rows.filter(user="u001").with_columns(user=pl.lit("twin"))
    recommender.update(twin)
    before = recommender.recommend("u001").drop("user")
    assert_frame_equal(recommender.recommend("twin").drop("user"), before, rel_tol=1e-4)
    recommender.update(row("twin", before["item"][9], LAST))
    assert recommender.recommend("twin")["score"][0] != pytest.approx(before["score"][0], rel=1e-4)


def test_bpr_keeps_its_scores_even_for_users_who_leave_the_window():
    recommender = fit("bpr", length=1)
    active = EARLY.filter(pl.col("time") > pl.col("time").max().dt.offset_by("-1d"))[
        "user"
    ].unique()
    before = recommender.recommend(active, k=11)
    first = before.row(0, named=True)
    recommender.update(
        pl.concat([row(first["user"], item, LAST) for item in (first["item"], "new")])
    )
    after = recommender.recommend(active, k=11)
    assert after.tail(-11).equals(before.tail(-11))
    assert after.head(10).select("item", "score").equals(before[1:11].select("item", "score"))


def test_blend_has_the_trends_of_a_fresh_fit_and_keeps_what_it_learned():
    recommender = fit("blend", repeats="allow")
    learned = {name: array.copy() for name, array in recommender.methods.arrays.items()}
    for piece in LATE.sample(fraction=1, shuffle=True, seed=0).iter_slices(200):
        recommender.update(piece)
    recommender.recommend()
    updated = recommender.methods.model.served.population
    past = recommender.log.context_of_all().task.training.past()
    fresh = Aggregates(past, None, updated.scope).population
    items = np.arange(ROWS["item"].n_unique())
    for half_life in HALF_LIVES:
        expected = fresh.popularity(half_life)
        np.testing.assert_allclose(updated.popularity(half_life), expected, atol=1e-6)
    np.testing.assert_array_equal(updated.log_first_age(items), fresh.log_first_age(items))
    np.testing.assert_array_equal(updated.log_last_age(items), fresh.log_last_age(items))
    np.testing.assert_equal(recommender.methods.arrays, learned)


def test_blend_offers_a_new_item_that_trends_and_balanced_keeps_its_prices():
    # Each day, half of the users take a new item, which first appears late on the day before.
    hits = [
        row(user, f"hit{day}", EARLY["time"].max() - timedelta(days=day, hours=1 - place / 3))
        for day in range(1, 5)
        for place, user in enumerate(USERS[day % 2 :: 2])
    ]
    rows = pl.concat([EARLY, *hits])
    recommender = fit("blend", {"type": "balanced", "spread": 5}, rows)
    prices = recommender.methods.reranking.reranker.pricings[10].prices.copy()
    recommender.update(pl.concat([row(user, "hit") for user in USERS[:4]]))
    offered = recommender.recommend(USERS[10:40]).filter(item="hit")
    assert offered.height > 0.8 * len(USERS[10:40])
    np.testing.assert_array_equal(
        recommender.methods.reranking.reranker.pricings[10].prices, prices
    )


def test_blend_follows_a_users_new_rows():
    recommender = fit("blend", dataset={"categories": None})
    donor = EARLY.filter(user="u001")
    recommender.update(donor.with_columns(user=pl.lit("twin")))
    assert items_of(recommender, "twin") == items_of(recommender, "u001")
    assert items_of(recommender, "twin") != items_of(recommender, "u002")


@pytest.mark.parametrize("key", ["exclude", "available"])
def test_the_configs_limits_hold_for_items_that_come_later(key, tmp_path):
    pl.DataFrame({"item": [*ITEMS, "welcome"]}).write_csv(tmp_path / "stock.csv")
    limits = {"exclude": ["barred"], "available": {"path": tmp_path / "stock.csv", "item": "item"}}
    with pytest.warns(UserWarning, match=f"{key} names 1 item"):
        fit(**{key: limits[key]}).save(tmp_path / "model")
    recommender = driftcal.Recommender.load(tmp_path / "model")
    recommender.update(pl.concat([row("u001", "barred"), row("u001", "welcome")]))
    for user in ("u002", "nobody"):
        assert set(items_of(recommender, user, k=100)) - set(ITEMS) == {"welcome"}


def test_an_item_that_prepare_left_out_comes_back_with_its_categories():
    until = {"prepare": [{"until": "2024-01-07"}]}
    rows = pl.concat([EARLY, row("u001", "i41", LAST)])
    recommender = fit(rows=rows, dataset=until)
    recommender.update(pl.concat([row("u001", item, LAST) for item in ("unlisted", "i41")]))
    catalogue = recommender.log.catalogue
    unlisted, returned, alike = catalogue.categories[
        catalogue.index.numbers(["unlisted", "i41", "i01"])
    ].toarray()
    assert not unlisted.any()
    assert returned.sum() == 1
    assert returned.tolist() == alike.tolist()
