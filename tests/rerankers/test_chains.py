"""One re-ranker after another, and lists longer than top_k."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.sparse import csr_array
from support.matrices import links, reranked, seeds, task_of
from support.project import SMALL, config

import driftcal
from driftcal.checking import validate


def scores_task_and_categories(seed):
    history, categories = links(seed, 12, 30), links(seed + 1, 30, 4, 0.5)
    categories = csr_array(categories / categories.sum(axis=1, keepdims=True).clip(1))
    task = task_of(history, recent=np.arange(30) % 4)
    return np.random.default_rng(seed).random(history.shape), task, categories


@pytest.mark.parametrize("second", ["calibrated", "twra", "trending", "balanced"])
@settings(max_examples=8)
@given(seeds)
def test_the_second_sees_the_models_scores_in_the_firsts_order(second, seed):
    scores, task, categories = scores_task_and_categories(seed)
    plain, first = reranked(scores, task, 30, "twra", weight=0.6)
    reordered = np.zeros_like(scores)
    for user in range(len(scores)):
        reordered[user, first[user]] = scores[user, plain[user]]
    _, expected = reranked(reordered, task, 5, second, categories)
    _, chained = reranked(
        scores, task, 5, second, categories, after={"type": "twra", "weight": 0.6}
    )
    assert chained == expected


def test_equal_scores_keep_the_firsts_order():
    scores, task, categories = scores_task_and_categories(0)
    first = {"type": "calibrated", "weight": 0.9}
    equal = np.zeros_like(scores)
    plain, alone = reranked(equal, task, 5, "calibrated", categories, weight=0.9)
    assert alone != plain
    assert reranked(equal, task, 5, "twra", categories, weight=0, after=first) == [plain, alone]


def test_a_chain_is_named_reported_and_shipped(project):
    rerankers = {
        "twra": {"weight": [0.1, 0.5], "models": ["popularity"]},
        "both": {"type": "calibrated", "weight": 0.5, "after": "twra", "models": ["ease"]},
    }
    first = {"type": "twra", "weight": 0.5}
    ship = {"model": "ease", "history": "all", "reranker": "both", "after": first}
    study = config(models=["ease", "popularity"], rerankers=rerankers, ship=ship, cutoffs=[15])
    project.compute(study, "tables", "recommend")
    split = driftcal.forward(driftcal.load(synthetic=SMALL), "1d")
    lists = driftcal.recommend(driftcal.fit(split, "ease"), "calibrated", after=first)
    assert driftcal.measure(split, lists)["ndcg"] == pytest.approx(
        project.value("ndcg", history="all", reranker="both.after-twra-0.5")
    )
    summary = (project.results / "s/deploy/summary.txt").read_text()
    assert "re-ranked with twra at weight 0.5, then both at weight 0.5" in summary
    assert project.parquet("recommendations.parquet")["rank"].max() == 10


@pytest.mark.parametrize(
    ("rerankers", "message"),
    [
        ({"twra": {"after": "trending"}, "trending": {"after": "twra"}}, "in a circle"),
        ({"twra": {"after": "calibrate"}}, r"rerankers.twra: after: .*Did you mean 'calibrated'"),
        ({"twra": {"after": {"weight": 1}}}, r"after\.type: this key is required"),
    ],
)
def test_a_broken_chain_is_refused(rerankers, message):
    with pytest.raises(driftcal.DriftcalError, match=message):
        validate(config(rerankers=rerankers))
