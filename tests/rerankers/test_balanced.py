"""`balanced` against a plain version of its rule."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from support.matrices import Fixed, context_of, links, plain_order, seeds, task_of

from driftcal.config.grids import RerankerSweep
from driftcal.models.scoring import Scorer
from driftcal.rerankers.balanced import greedy as market
from driftcal.rerankers.lists import swept
from driftcal.rerankers.variants import rerankings

K, CANDIDATES = 4, 9


def balanced(scores, task, tags=None, **options):
    settings = rerankings({"b": RerankerSweep(type="balanced", **options)})[1:]
    context = context_of(task, K, None if tags is None else csr_array(tags))
    [sweep] = swept(Scorer(Fixed(scores), task), settings, context)
    return sweep


def plain_offer(scores, matrix, tags, user):
    items = plain_order(scores, matrix, user)[:CANDIDATES]
    above = scores[user, items] - scores[user, items].min()
    chances = 0.1 + 0.9 * above / (above[:K].sum() / K)
    chances /= chances.sum()
    expected = chances @ tags[items]
    expected = 100 * expected / max(expected.sum(), 1e-99) + matrix[user] @ tags
    return items, chances, expected / max(expected.sum(), 1e-99)


def plain_list(offer, tags, unit, weight, prices):
    items, chances, expected = offer
    discounts, liked = 1 / np.log2(np.arange(2, K + 2)), expected > 0

    def value(picks):
        chosen = [items[pick] for pick in picks]
        listed = 0.99 * tags[chosen].sum(axis=0) / K + 0.01 * expected
        divergence = expected[liked] @ np.log2(expected[liked] / listed[liked])
        accuracy = chances[picks] @ discounts[: len(picks)] / discounts.sum() / unit
        return accuracy - prices[chosen].sum() / K - weight * divergence

    picks = []
    while len(picks) < min(K, len(items)):
        picks = max(([*picks, one] for one in range(len(items)) if one not in picks), key=value)
    return [items[pick] for pick in sorted(picks)]


@given(seeds, st.sampled_from([0, 0.1, 3]), st.sampled_from([0, 1, 8]))
def test_prices_and_lists_follow_the_plain_rule(seed, weight, spread):
    matrix, tags = links(seed, 12, 25, 0.2), links(seed + 1, 25, 9, 0.25)
    matrix[np.arange(12), np.arange(12)], tags[20] = 1, 1
    tags /= tags.sum(axis=1, keepdims=True).clip(1)
    scores = np.random.default_rng(seed).normal(size=matrix.shape)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(market, "JITTER", 0)
        sweep = balanced(
            scores, task_of(matrix), tags, weight=weight, spread=spread, candidates=CANDIDATES
        )

    offers = [plain_offer(scores, matrix, tags, user) for user in range(12)]
    unit, held, shares = np.mean([chances[:K] for _, chances, _ in offers]), np.zeros((12, 25)), []
    for _ in range(4):
        for user, offer in enumerate(offers):
            held[user] = 0
            held[
                user, plain_list(offer, tags, unit, weight, spread / 2 * np.cbrt(held.mean(axis=0)))
            ] = 1
        shares.append(held.mean(axis=0))
    prices = spread / 2 * np.cbrt(np.mean(shares[2:], axis=0))
    np.testing.assert_allclose(sweep.prices[0], prices)
    assert sweep.finish()[0].tolist() == [
        plain_list(one, tags, unit, weight, prices) for one in offers
    ]


def test_prices_come_from_the_active_users_and_not_from_the_evaluated():
    matrix, scores = links(0, 200, 40, 0.1), np.random.default_rng(0).random((200, 40))
    task = task_of(matrix, active=np.arange(100))
    other = replace(task, audience=np.arange(150, 160), relevant=csr_array(links(1, 200, 40)))
    changed = np.vstack([scores[:100], scores[100:] ** 9])
    [prices] = balanced(scores, task).prices
    assert prices.tolist() == balanced(changed, other).prices[0].tolist()
    assert (
        prices.tolist()
        != balanced(scores, replace(task, active=np.arange(100, 200))).prices[0].tolist()
    )


def test_users_with_the_same_scores_get_different_lists():
    matrix = np.zeros((300, 41))
    matrix[:, 40] = 1
    scores = np.tile(np.linspace(2, 1, 41), (300, 1))
    shown = [
        len(np.unique(one)) for one in balanced(scores, task_of(matrix), spread=[0, 4]).finish()
    ]
    assert shown[0] == K
    assert shown[1] > 4 * K
