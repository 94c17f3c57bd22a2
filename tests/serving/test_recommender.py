"""A recommender's lists, before any update."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.serving import EARLY, LATE, MODELS, TAGS, USERS, fit, items_of, row

import driftcal
from driftcal.models.registry import MODELS as REGISTRY

BALANCED = {"type": "balanced", "weight": 0.3, "spread": 3}


@pytest.fixture(scope="module")
def blend():
    return fit("blend", BALANCED)


def test_every_built_in_model_is_tried():
    assert set(MODELS) == set(REGISTRY.built_in)


@pytest.mark.parametrize(
    ("model", "reranker", "keys"),
    [
        ("blend", BALANCED, {"repeats": "allow"}),
        ("blend", {"type": "calibrated", "profile": "all"}, {}),
        ("ease", {"type": "trending", "weight": 1}, {"length": 2}),
        ("ease", {"type": "calibrated", "after": BALANCED}, {"half_life": 1.5}),
        ("itemknn", BALANCED | {"after": "trending"}, {}),
        ("rp3beta", {"type": "twra", "weight": 0.3}, {"length": 3}),
        ("repeat", BALANCED, {"half_life": 2, "repeats": "allow"}),
    ],
)
def test_the_lists_are_those_that_a_study_would_test(model, reranker, keys):
    """With a new pair exactly a day after the last row, the test starts where the log ends."""
    next_day = row("u001", items_of(fit(), "u001")[0], EARLY["time"].max() + timedelta(days=1))
    data = driftcal.load(pl.concat([EARLY, next_day]), categories=TAGS)
    split = driftcal.forward(data, "1d", anchor="latest", **keys)
    options = {key: value for key, value in reranker.items() if key != "type"}
    tested = driftcal.recommend(
        driftcal.fit(split, model, **MODELS[model]), reranker["type"], **options
    )
    assert_frame_equal(fit(model, reranker, **keys).recommend().drop("score"), tested)


@pytest.mark.parametrize("model", MODELS)
def test_a_list_is_the_same_alone_in_a_batch_and_after_loading(model, tmp_path):
    recommender = fit(model, BALANCED, half_life=3)
    batch = recommender.recommend()
    assert batch.columns == ["user", "rank", "item", "score"]
    assert batch.height == 10 * EARLY["user"].n_unique()
    recommender.save(tmp_path)
    loaded = driftcal.Recommender.load(tmp_path)
    assert loaded.recommend().equals(batch)
    for user in batch["user"].unique().sort().gather_every(12):
        assert loaded.recommend(user).equals(batch.filter(user=user))


def test_a_stranger_gets_the_items_with_most_users_in_the_last_period(blend):
    last_day = EARLY.filter(pl.col("time") > pl.col("time").max().dt.offset_by("-1d"))
    users = dict(last_day.group_by("item").agg(pl.n_unique("user")).rows())
    lists = blend.recommend(["nobody", "u001", "nobody"], k=5)
    assert lists["user"].to_list() == ["nobody"] * 5 + ["u001"] * 5
    fallback = lists.filter(user="nobody")
    assert fallback["score"].to_list() == [users[item] for item in fallback["item"]]
    assert fallback["score"].to_list() == sorted(users.values(), reverse=True)[:5]


def test_a_list_of_any_length_agrees_with_the_shipped_one_and_may_go_beyond_the_shortlist():
    recommender = fit("ease", BALANCED | {"candidates": 15})
    lists = [items_of(recommender, "u001", k=k) for k in (3, 10, 14, 1000)]
    for items in lists:
        assert items[:10] == lists[1][: len(items)]
    not_had = set(EARLY["item"]) - set(EARLY.filter(user="u001")["item"])
    assert [len(items) for items in lists] == [3, 10, 14, len(not_had)]
    assert set(lists[-1]) == not_had


@pytest.mark.parametrize("user", ["u001", "nobody"])
def test_a_call_narrows_what_the_config_allows_and_only_for_itself(user):
    usual = items_of(fit("blend", BALANCED), user)
    recommender = fit("blend", BALANCED, exclude=usual[:1])
    before = items_of(recommender, user)
    without = items_of(recommender, user, exclude=[*usual[1:4], "no such item"])
    assert len(without) == 10
    assert not set(without) & set(usual[:4])
    assert set(items_of(recommender, user, available=pl.Series(usual[:3]))) == set(usual[1:3])
    assert items_of(recommender, user, available=[]) == []
    assert items_of(recommender, user) == before


def test_ids_may_be_numbers_in_any_container():
    rows = EARLY.with_columns(pl.col("user", "item").str.slice(1).cast(pl.Int64))
    recommender = fit(rows=rows, dataset={"categories": None})
    expected = recommender.recommend(["1", "2"])
    assert expected["score"].n_unique() > 1
    numbers = [1, 2]
    for users in (
        numbers,
        np.array(numbers, float),
        pl.Series(numbers).to_pandas(),
        iter([" 1", 2]),
    ):
        assert recommender.recommend(users).equals(expected)
    assert items_of(recommender, "1.0") == items_of(recommender, 1)
    assert recommender.recommend([]).schema == expected.schema


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "k must be a whole number from 1 to 1,000"),
        ({"k": 2.5}, "k must be"),
        ({"k": 10**9}, "k must be"),
        ({"users": [None]}, "users must hold IDs"),
        ({"users": [float("nan")]}, "users must hold IDs"),
        ({"exclude": TAGS}, "exclude takes IDs, not a frame"),
    ],
)
def test_bad_arguments_are_refused(blend, arguments, message):
    with pytest.raises(driftcal.DriftcalError, match=message):
        blend.recommend(**arguments)


@pytest.mark.parametrize("reranker", ["twra", BALANCED | {"after": "twra"}])
def test_twra_gives_its_shipped_lists_and_is_refused_by_name_for_all_else(reranker, tmp_path):
    fitted = fit("p3", reranker)
    fitted.save(tmp_path)
    loaded = driftcal.Recommender.load(tmp_path)
    assert loaded.recommend().equals(fitted.recommend())
    assert items_of(loaded, "u001", k=3) == items_of(fitted, "u001")[:3]
    assert len(items_of(loaded, "nobody")) == 10
    for refused in (
        lambda: loaded.update(LATE),
        lambda: loaded.recommend(["u001"], k=11),
        lambda: loaded.recommend(["u001"], exclude=["i01"]),
        lambda: loaded.recommend(["u001"], available=["i01"]),
    ):
        with pytest.raises(driftcal.DriftcalError, match="the re-ranker twra makes all users'"):
            refused()


def test_threads_may_update_and_recommend_at_once():
    shared, alone = fit("blend"), fit("blend")
    batches = list(LATE.head(240).iter_slices(6))

    def work(batch):
        shared.update(batch)
        return shared.recommend(batch["user"]).height

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, batches))
    alone.update(LATE.head(240))
    assert_frame_equal(shared.recommend(USERS), alone.recommend(USERS), rel_tol=1e-4)


def test_a_grid_is_tuned_as_a_study_would_and_mistakes_are_named():
    grid = {"regularization": [0.01, 300]}
    split = driftcal.forward(driftcal.load(EARLY), "1d")
    chosen = driftcal.fit(split, "ease", **grid).settings["regularization"]
    assert fit({"type": "ease", **grid}).settings["model"]["settings"]["regularization"] == chosen
    with pytest.raises(driftcal.DriftcalError, match="one value of each setting"):
        fit("ease", {"type": "balanced", "spread": [1, 2]})
    with pytest.raises(driftcal.DriftcalError, match="settings go beside its type"):
        fit("ease", regularization=5)


def test_a_fit_takes_ids_in_any_container_and_tells_of_stray_rows_even_when_it_tunes():
    rows = pl.concat([EARLY, row("u001", "stray", EARLY["time"].max() + timedelta(days=900))])
    limits = {"available": pl.Series(["i01", "i02", "i04"]), "exclude": {"i02"}}
    with pytest.warns(UserWarning, match="The fit leaves out 1 row dated far beyond the rest"):
        recommender = fit({"type": "ease", "regularization": [1, 9]}, rows=rows, **limits)
    assert set(recommender.recommend()["item"]) == {"i01", "i04"}
