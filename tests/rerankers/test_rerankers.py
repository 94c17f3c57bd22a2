"""TWRA, `calibrated` and `trending` against plain versions, and all re-rankers on odd scores."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import rankdata
from support.matrices import Fixed, links, plain_order, reranked, seeds, task_of

from driftcal import DriftcalError
from driftcal.evaluation.rank_pairs import rank_pairs
from driftcal.models.scoring import Scorer
from driftcal.rerankers import twra

USERS = 12


def history_and_scores(seed, max_score, dtype=np.float64, items=15):
    """Every user has an item. Scores are whole, so a low `max_score` makes many ties."""
    history = links(seed, USERS, items)
    np.fill_diagonal(history, 1)
    scores = np.random.default_rng(seed).integers(-max_score, max_score + 1, history.shape)
    return history, scores.astype(dtype)


def backward_ranks(scores, history):
    return rankdata(np.where(history > 0, np.inf, -scores), axis=0)


def plain_twra(scores, history, weight, k):
    backward = backward_ranks(scores, history)
    weight = Fraction(str(weight))
    lists = []
    for user in range(USERS):
        aggregates = {
            item: (1 - weight) * forward + weight * Fraction(backward[user, item])
            for forward, item in enumerate(plain_order(scores, history, user), start=1)
        }
        lists.append(sorted(aggregates, key=aggregates.get)[:k])  # Ties keep the forward order.
    return lists


@given(
    seed=seeds,
    max_score=st.sampled_from([1, 3, 1000]),
    dtype=st.sampled_from([np.float32, np.float64]),
    k=st.integers(1, 16),
    cells_at_once=st.integers(1, 200),
    stores_on_disk=st.booleans(),
)
def test_twra_in_blocks_equals_the_plain_version(
    seed, max_score, dtype, k, cells_at_once, stores_on_disk
):
    history, scores = history_and_scores(seed, max_score, dtype)
    weights = [0, 0.1, 0.3, 0.5, 1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("driftcal.rerankers.lists.LARGE_CELLS", cells_at_once)
        patch.setattr(twra, "STRIP_CELLS", cells_at_once)
        if stores_on_disk:
            patch.setattr(twra, "BYTES_PER_MB", 0)
        plain, *by_weight = reranked(scores, task_of(history), k, "twra", weight=weights)
    assert by_weight[0] == plain
    assert by_weight == [plain_twra(scores, history, weight, k) for weight in weights]


def test_the_scatter_shows_twras_own_ranks():
    history, scores = history_and_scores(0, max_score=3, dtype=np.float32)
    pairs = rank_pairs(Scorer(Fixed(scores), task_of(history)))
    most_popular = int(np.argmax(history.sum(axis=0)))
    for user in np.flatnonzero(history[:, most_popular] == 0):
        forward = 1 + plain_order(scores, history, user).index(most_popular)
        assert pairs["forward"][2, user] == forward
        assert pairs["backward"][2, user] == backward_ranks(scores, history)[user, most_popular]


def miscalibration(profile, listed):
    p, q = profile / profile.sum(), listed / max(listed.sum(), 1e-300)
    p, q = p[p > 0], q[p > 0]
    return p @ np.log2(p / (0.99 * q + 0.01 * p))


def plain_calibrated(scores, shortlist, profile, categories, weight, k):
    if not profile.any() or not shortlist:
        return shortlist[:k]
    span = np.ptp(scores[shortlist])
    relevance = (scores - scores[shortlist].min()) / span if span else np.zeros_like(scores)

    def objective(items):
        divergence = miscalibration(profile, categories[items].sum(axis=0))
        return round((1 - weight) * relevance[items].sum() - weight * divergence, 9)

    chosen = []
    while len(chosen) < min(k, len(shortlist)):
        chosen = max(([*chosen, item] for item in shortlist if item not in chosen), key=objective)
    return chosen


@given(
    seed=seeds, max_score=st.sampled_from([0, 2, 1000]), weight=st.sampled_from([0, 0.2, 0.9, 1])
)
def test_calibrated_equals_the_plain_version(seed, max_score, weight):
    recent, scores = history_and_scores(seed, max_score)
    decayed = recent * 0.5 ** (np.arange(15) % 3)
    whole_history = links(seed + 2)
    categories = links(seed + 1, 15, 4, 0.35)
    categories /= categories.sum(axis=1, keepdims=True).clip(1)

    task = task_of(decayed, history=csr_array(whole_history))
    options = {"weight": weight, "profile": ["all", "training"], "candidates": 8}
    _plain, *by_profile = reranked(scores, task, 5, "calibrated", csr_array(categories), **options)

    for lists, history in zip(by_profile, (whole_history, decayed), strict=True):
        for user in range(USERS):
            shortlist = plain_order(scores, decayed, user)[:8]
            profile = history[user] @ categories
            expected = plain_calibrated(scores[user], shortlist, profile, categories, weight, k=5)
            assert lists[user] == expected


def test_trending_by_hand():
    task = task_of([[1, 0, 0, 0, 0]], recent=np.array([9, 1, 4, 9, 0]))
    scores = np.array([[9.0, 3, 1, -1, 5]])
    plain, at_half, at_one = reranked(scores, task, 4, "trending", weight=[0.5, 1])
    assert plain == [[4, 1, 2, 3]]
    assert at_half == [[1, 2, 3, 4]]
    assert at_one == [[2, 1, 3, 4]]


def test_trending_treats_log_probabilities_as_it_does_probabilities():
    random = np.random.default_rng(0)
    probabilities = np.exp(-random.uniform(0, 25, (USERS, 60)))
    task = task_of(links(0, USERS, 60), recent=random.integers(1, 50, 60))

    def lists_from(scores):
        return reranked(scores, task, 5, "trending", own=True, weight=[0, 0.5, 1])

    from_logs = lists_from(np.log(probabilities))
    assert from_logs == lists_from(probabilities)
    plain, at_zero, _, at_one = from_logs
    assert plain == at_zero != at_one


@pytest.mark.parametrize("reranker", ["trending", "calibrated", "twra", "balanced"])
@pytest.mark.parametrize(
    ("scale", "shift", "dtype"),
    [
        (1e-9, -1, np.float64),
        (1, -1e6, np.float64),
        (1e305, 0, np.float64),
        (1e304, -1e308, np.float64),
        (3e35, 0, np.float32),
    ],
)
def test_at_weight_zero_any_finite_scores_keep_their_order(reranker, scale, shift, dtype):
    history, scores = history_and_scores(0, max_score=1000, items=40)
    categories = csr_array(np.eye(4)[np.arange(40) % 4])
    task = task_of(history, recent=np.arange(40))
    extreme = (scores * scale + shift).astype(dtype)
    options = {"weight": [0, 1]}
    if reranker == "balanced":
        options["spread"] = 0
    plain, at_zero, _ = reranked(extreme, task, 5, reranker, categories, own=True, **options)
    assert plain == at_zero == [plain_order(scores, history, user)[:5] for user in range(USERS)]


def test_an_infinite_score_is_named():
    with pytest.raises(DriftcalError, match=r"Fixed\.score returned an infinite score"):
        reranked(np.array([[1, np.inf]]), task_of([[1, 0]]), 1, "twra", own=True)
