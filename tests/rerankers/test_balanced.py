"""`balanced` against its plain version, and what its prices may depend on."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from support.matrices import Fixed, context_of, links, seeds, task_of

from driftcal.config.grids import RerankerGrid
from driftcal.models.scoring import Scorer
from driftcal.rerankers.balanced.reference import ReferenceBalanced
from driftcal.rerankers.lists import run_sweeps
from driftcal.rerankers.rerankings import rerankings

K = 4


def balanced(scores, task, categories=None, are_probabilities=False, **options):
    """Return the sweep of `balanced` over these scores."""
    model = Fixed(scores)
    model.gives_probabilities = are_probabilities
    _plain, *settings = rerankings({"balanced": RerankerGrid(type="balanced", **options)})
    [sweep] = run_sweeps(Scorer(model, task), settings, context_of(task, K, categories))
    return sweep


@given(
    seed=seeds,
    weight=st.sampled_from([0, 0.1, 3]),
    spread=st.sampled_from([0, 1, 8]),
    are_probabilities=st.booleans(),
)
def test_prices_and_lists_equal_the_references(seed, weight, spread, are_probabilities):
    history = links(seed, users=12, items=25, density=0.2)
    np.fill_diagonal(history, 1)
    history[5] = np.arange(25) < 22  # This user has fewer than K candidates.
    categories = links(seed + 1, 25, 9, 0.25)
    categories[20] = 1  # This item has too many categories for the cache of gains.
    categories /= categories.sum(axis=1, keepdims=True).clip(1)
    scores = np.random.default_rng(seed).normal(size=history.shape)
    if are_probabilities:
        scores = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)

    options = {"weight": weight, "spread": spread, "are_probabilities": are_probabilities}
    sweep = balanced(scores, task_of(history), csr_array(categories), candidates=9, **options)
    masked = np.where(history > 0, -np.inf, scores)
    reference = ReferenceBalanced(masked, history, categories, K, candidate_count=9, **options)

    [lists], [prices] = sweep.finish(), sweep.prices
    np.testing.assert_allclose(prices, reference.prices)
    assert [items[items >= 0].tolist() for items in lists] == reference.lists()


def test_prices_come_from_the_active_users_and_not_from_the_evaluated():
    def prices(scores, task):
        return balanced(scores, task).prices[0].tolist()

    scores = np.random.default_rng(0).random((200, 40))
    task = task_of(links(0, 200, 40, 0.1), active=np.arange(100))
    other_inactive_scores = np.vstack([scores[:100], scores[100:] ** 9])
    other_test = replace(task, audience=np.arange(150, 160), relevant=csr_array(links(1, 200, 40)))
    assert prices(scores, task) == prices(other_inactive_scores, other_test)
    assert prices(scores, task) != prices(scores, replace(task, active=np.arange(100, 200)))


def test_users_with_the_same_scores_get_different_lists():
    history = np.zeros((300, 41))
    history[:, 40] = 1
    scores = np.tile(np.linspace(2, 1, 41), (300, 1))
    unpriced, priced = balanced(scores, task_of(history), spread=[0, 4]).finish()
    assert len(np.unique(unpriced)) == K
    assert len(np.unique(priced)) > 4 * K
