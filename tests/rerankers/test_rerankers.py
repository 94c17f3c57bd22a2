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

WEIGHTS = [0, 0.1, 0.3, 0.5, 1]


def case(seed, levels, dtype="f", users=12, items=15):
    matrix = links(seed, users, items)
    matrix[np.arange(users), np.arange(users) % items] = 1
    return matrix, np.random.default_rng(seed).integers(-levels, levels + 1, matrix.shape).astype(
        dtype
    )


def backward_ranks(scores, matrix):
    return rankdata(np.where(matrix > 0, np.inf, -scores), axis=0)


def brute_force_twra(scores, matrix, weight, k):
    backward, weight = backward_ranks(scores, matrix), Fraction(str(weight))
    lists = []
    for user in range(len(matrix)):
        ranked = [
            ((1 - weight) * forward + weight * Fraction(backward[user, item]), forward, item)
            for forward, item in enumerate(plain_order(scores, matrix, user), 1)
        ]
        lists.append([item for *_, item in sorted(ranked)[:k]])
    return lists


@given(
    seeds,
    st.sampled_from([1, 3, 1000]),
    st.sampled_from("fd"),
    st.integers(1, 16),
    st.integers(1, 200),
    st.booleans(),
)
def test_blockwise_twra_equals_brute_force(seed, levels, dtype, k, cells, spills):
    matrix, scores = case(seed, levels, dtype)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("driftcal.rerankers.lists.LARGE_CELLS", cells)
        patch.setattr(twra, "STRIP_CELLS", cells)
        if spills:
            patch.setattr(
                twra._Aggregation,
                "_open",
                lambda self, _, usual=twra._Aggregation._open: usual(self, 2**20 + 1),
            )
        plain, *swept = reranked(scores, task_of(matrix), k, "twra", weight=WEIGHTS, memory_mb=1)
    assert swept[0] == plain
    assert swept == [brute_force_twra(scores, matrix, weight, k) for weight in WEIGHTS]


def test_the_scatter_shows_twras_own_ranks():
    matrix, scores = case(0, 3)
    pairs = rank_pairs(Scorer(Fixed(scores), task_of(matrix)))
    largest = int(np.argmax(matrix.sum(axis=0)))
    for user in np.flatnonzero(matrix[:, largest] == 0):
        assert pairs["forward"][2, user] == 1 + plain_order(scores, matrix, user).index(largest)
        assert pairs["backward"][2, user] == backward_ranks(scores, matrix)[user, largest]


def kl(profile, offered):
    p, q = profile / profile.sum(), offered / max(offered.sum(), 1e-300)
    return sum(a * np.log2(a / (0.99 * b + 0.01 * a)) for a, b in zip(p, q, strict=True) if a)


def greedy(scores, shortlist, profile, tags, weight, k):
    if not profile.any() or not shortlist:
        return shortlist[:k]
    spread = np.ptp(scores[shortlist])
    scaled = (scores - scores[shortlist].min()) / spread if spread else 0 * scores
    chosen = []
    while len(chosen) < min(k, len(shortlist)):
        options = [[*chosen, item] for item in shortlist if item not in chosen]
        chosen = max(
            options,
            key=lambda o: round(
                (1 - weight) * scaled[o].sum() - weight * kl(profile, tags[o].sum(axis=0)), 9
            ),
        )
    return chosen


@given(seeds, st.sampled_from([0, 2, 1000]), st.sampled_from([0, 0.2, 0.9, 1]))
def test_calibrated_equals_the_plain_greedy_rule(seed, levels, weight):
    matrix, scores = case(seed, levels, "d")
    tags = links(seed + 1, 15, 4, 0.35)
    tags /= tags.sum(axis=1, keepdims=True).clip(1)
    history = links(seed + 2)
    task = task_of(matrix * 0.5 ** (np.arange(15) % 3), history=csr_array(history))
    options = {"weight": weight, "profile": ["all", "training"], "candidates": 8}
    _, *found = reranked(scores, task, 5, "calibrated", csr_array(tags), **options)
    trained = task.training.matrix.toarray()
    for lists, source in zip(found, (history, trained), strict=True):
        assert lists == [
            greedy(
                scores[user],
                plain_order(scores, trained, user)[:8],
                source[user] @ tags,
                tags,
                weight,
                5,
            )
            for user in range(12)
        ]


def test_trending_by_hand():
    task = task_of([[1, 0, 0, 0, 0]], recent=np.array([9, 1, 4, 9, 0]))
    plain, root, full = reranked(
        np.array([[9.0, 3, 1, -1, 5]]), task, 4, "trending", weight=[0.5, 1]
    )
    assert (plain, root, full) == ([[4, 1, 2, 3]], [[1, 2, 3, 4]], [[2, 1, 3, 4]])


def test_trending_treats_log_probabilities_as_it_does_probabilities():
    random = np.random.default_rng(0)
    chances = np.exp(-random.uniform(0, 25, (12, 60)))
    task = task_of(links(0, 12, 60), recent=random.integers(1, 50, 60))
    as_chances, as_logs = (
        reranked(scores, task, 5, "trending", own=True, weight=[0, 0.5, 1])
        for scores in (chances, np.log(chances))
    )
    assert as_logs == as_chances
    assert as_logs[0] == as_logs[1] != as_logs[3]


@pytest.mark.parametrize("kind", ["trending", "calibrated", "twra", "balanced"])
@pytest.mark.parametrize(
    ("scale", "shift", "dtype"),
    [(1e-9, -1, "d"), (1, -1e6, "d"), (1e305, 0, "d"), (1e304, -1e308, "d"), (3e35, 0, "f")],
)
def test_at_weight_zero_any_finite_scores_keep_their_order(kind, scale, shift, dtype):
    matrix, scores = case(0, 1000, "d", items=40)
    tags = csr_array(np.eye(4)[np.arange(40) % 4])
    task = task_of(matrix, recent=np.arange(40))
    moved = (scores * scale + shift).astype(dtype)
    plain, at_zero, _ = reranked(
        moved,
        task,
        5,
        kind,
        tags,
        own=True,
        weight=[0, 1],
        **{"spread": 0} if kind == "balanced" else {},
    )
    assert plain == at_zero == [plain_order(scores, matrix, user)[:5] for user in range(12)]


def test_an_infinite_score_is_named():
    with pytest.raises(DriftcalError, match=r"Fixed\.score returned an infinite score"):
        reranked(np.array([[1, np.inf]]), task_of([[1, 0]]), 1, "twra", own=True)
