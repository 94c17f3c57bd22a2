"""Each model beside its formula, written out plainly."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.matrices import links, scores_of, seeds, task_of

from driftcal.evaluation.fitting import ModelSpec
from driftcal.models import itemknn, random_walk
from driftcal.models.scoring import Scorer


def triple_sum(x, path):
    """Sum `path` over all walks from a user u through an item j and a user v to an item i."""
    user_degree, item_degree = x.sum(axis=1), x.sum(axis=0)
    scores = np.zeros(x.shape)
    for u, j, v, i in itertools.product(*map(range, x.shape * 2)):
        if weight := x[u, j] * x[v, j] * x[v, i]:
            scores[u, i] += path(
                weight / user_degree[u] / user_degree[v], item_degree[j], item_degree[i]
            )
    return scores


@pytest.mark.parametrize(("dense_items", "most_paths"), [(100, 0), (0, 10**6), (0, 0)])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("kind", "settings", "path"),
    [
        ("p3", {}, lambda rest, through, end: rest / through),
        ("p3alpha", {"alpha": 1.5}, lambda rest, through, end: (rest / through) ** 1.5),
        ("rp3beta", {"beta": 0.8}, lambda rest, through, end: rest / through / end**0.8),
        ("hhp", {"lambda": 0.15}, lambda rest, through, end: rest / through**0.15 / end**0.85),
    ],
)
def test_each_walk_is_its_sum_over_paths(
    monkeypatch, kind, settings, path, weighted, dense_items, most_paths
):
    monkeypatch.setattr(random_walk, "MOST_PATHS", most_paths)
    monkeypatch.setattr(random_walk, "DENSE_ITEMS", dense_items)
    x = links(3, 8, 9, weighted=weighted)
    x[:, 4] = x[5] = 0
    np.testing.assert_allclose(scores_of(kind, x, **settings), triple_sum(x, path), rtol=1e-5)


@given(seeds, st.integers(1, 20), st.sampled_from([0, 0.5, 10]), st.sampled_from([0, 100]))
def test_itemknn_sums_the_nearest_shrunk_cosines(seed, neighbors, shrink, dense_items):
    x = links(seed) * np.random.default_rng(seed).uniform(0.1, 1, (12, 15))
    norms = np.linalg.norm(x, axis=0)
    weights = x.T @ x / (np.outer(norms, norms) + shrink).clip(1e-30)
    np.fill_diagonal(weights, 0)
    for column in weights.T:
        column[np.lexsort((-x.sum(axis=0), -column.astype(np.float32)))[neighbors:]] = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(itemknn, "DENSE_ITEMS", dense_items)
        scores = scores_of("itemknn", x, neighbors=neighbors, shrink=shrink)
    np.testing.assert_allclose(scores, x @ weights, atol=1e-5)


@pytest.mark.parametrize("items", [15, 600])
@pytest.mark.parametrize("weighted", [False, True])
def test_ease_is_its_closed_form(items, weighted):
    x = links(0, 40, items, 0.1, weighted)
    inverse = np.linalg.inv(x.T @ x + 3 * np.eye(items))
    weights = -inverse / inverse.diagonal()
    np.fill_diagonal(weights, 0)
    np.testing.assert_allclose(scores_of("ease", x, regularization=3), x @ weights, atol=1e-5)


@pytest.mark.parametrize("max_items", [6, 25])
def test_ease_on_the_most_popular_items_alone(max_items):
    x = links(0, 60, 40, 0.15)
    x[0] = 0
    kept = np.lexsort((np.arange(40), -x.sum(axis=0)))[:max_items]
    expected = np.zeros(x.shape)
    expected[:, kept] = scores_of("ease", x[:, kept], regularization=3)
    task = task_of(x)
    model = ModelSpec("ease", {"regularization": 3, "max_items": max_items}).fit(task.training)
    np.testing.assert_allclose(model.score(np.arange(60)), expected, atol=1e-5)
    # A user with no rows gets the most popular items.
    assert Scorer(model, task).lists(5)[0].tolist() == kept[:5].tolist()


def test_popularity_is_the_column_sums():
    assert scores_of("popularity", [[1, 0.5, 0], [1, 0, 0]]).tolist() == [[2, 0.5, 0]] * 2
