"""`blend`'s kernels against plain versions of their formulas, and `repeat` by hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax
from support.logs import read
from support.matrices import links, seeds
from support.project import SMALL, config

import driftcal
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.blend import candidates
from driftcal.models.blend import ranker as learning
from driftcal.models.blend.aggregates import Snapshot
from driftcal.models.blend.features import KINDS, Features
from driftcal.models.scoring import Scorer
from driftcal.protocols.tasks.past import Past

USERS, ITEMS = 14, 18


def random_past(seed, allows_repeats):
    random = np.random.default_rng(seed)
    user, item = (
        np.append(np.arange(90) % USERS, [0] * ITEMS),
        np.append(random.integers(0, ITEMS, 90), np.arange(ITEMS)),
    )
    time = random.permutation(600)[: len(user)]
    order = np.lexsort((time, item, user))
    rows = user[order].astype(np.int32), item[order].astype(np.int32), time[order]
    return Past(*rows, (599 - rows[2]) // 100 + 1, 1, 100, allows_repeats)


def plain_steps(ages, weight_of_gap, weights):
    """Items by items, from each user's items in time order."""
    steps, totals = np.zeros((ITEMS, ITEMS)), np.ones(ITEMS)
    for own, own_weights in zip(ages, weights, strict=True):
        ordered = [item for item in np.argsort(-own) if own[item] < np.inf]
        for place, item in enumerate(ordered):
            by_gap = np.array([weight_of_gap(other - place) for other in range(len(ordered))])
            steps[item, ordered] += own_weights[item] * by_gap / (1 + by_gap.sum())
            totals[item] += own_weights[item]
    return steps / totals[:, None]


def nearby(gap):
    return (1 if gap > 0 else 0.5) / abs(gap) ** 0.5 if 0 < abs(gap) <= 10 else 0


@settings(max_examples=10)
@given(seeds, st.booleans())
def test_the_evidence_follows_its_formulas(seed, allows_repeats):
    past, tags = random_past(seed, allows_repeats), links(seed, ITEMS, 4)
    tags /= tags.sum(axis=1, keepdims=True).clip(1)
    snapshot = Snapshot.of(past, csr_array(tags))
    found = candidates.Gatherer(snapshot, KINDS)(np.arange(USERS))

    ages = np.full((USERS, ITEMS), np.inf)
    np.minimum.at(ages, (past.user, past.item), (past.time.max() - past.time) / 100)
    had = (ages < np.inf).astype(float)

    def decayed(half_life):
        return had * 0.5 ** (np.where(had, ages, 0) / half_life)

    half_lives = (1 / 64, 1 / 16, 1 / 4, 1, 4, np.inf)
    np.testing.assert_allclose(
        snapshot.trend, [decayed(h).sum(axis=0) for h in half_lives], atol=1e-7
    )
    inverse = np.linalg.inv(had.T @ had + 250 * np.eye(ITEMS))
    ease = -inverse / np.diag(inverse) * (1 - np.eye(ITEMS))
    walk, follow = (
        plain_steps(ages, lambda gap: gap != 0, had),
        plain_steps(ages, nearby, decayed(4)),
    )
    ever, recent = had.sum(axis=0), decayed(4).sum(axis=0)
    usual = recent @ tags / (recent @ tags).sum()
    for place, half_life in enumerate((1 / 4, 2, np.inf)):
        profile = decayed(half_life)
        mass, liked = profile.sum(axis=1, keepdims=True) + 0.5, profile @ tags
        shrunk = (liked + 3 * usual) / (liked.sum(axis=1, keepdims=True) + 3)
        expected = {
            "ease": profile @ ease,
            "walk": profile @ walk / mass / ((ever + 5) / ever.sum()),
            "follow": profile @ follow / mass / ((recent + 5) / recent.sum()),
            "category": np.where(tags.any(axis=1), shrunk @ tags.T / (tags @ usual + 1e-99), 1),
        }
        for user, items in enumerate(found.items):
            real = items[items >= 0]
            assert sorted(real) == np.flatnonzero(allows_repeats | (had[user] == 0)).tolist()
            for name, values in expected.items():
                own = getattr(found, name)[place, user, : len(real)]
                np.testing.assert_allclose(
                    own, values[user, real], rtol=1e-4, atol=1e-5, err_msg=name
                )


def test_the_features_of_repeats_count_every_row():
    past = random_past(0, True)
    features = Features(Snapshot.of(past, None))
    found = candidates.Gatherer(features.snapshot, KINDS)(np.arange(USERS))
    has_had, *counts = features._repeats(np.arange(USERS), found)[:4]
    for logs, half_life in zip(counts, (1, 4, np.inf), strict=True):
        expected = np.zeros((USERS, ITEMS))
        np.add.at(expected, (past.user, past.item), 0.5 ** (past.age / half_life))
        expected = np.take_along_axis(expected, found.items, axis=1)
        np.testing.assert_allclose(np.expm1(logs), expected, rtol=1e-5)
        assert (has_had == (expected > 0)).all()


def test_newtons_method_finds_the_least_of_the_plain_loss():
    random = np.random.default_rng(0)
    features, is_real = (
        random.standard_normal((200, 4, 9), np.float32),
        random.random((200, 9)) < 0.9,
    )
    noisy = np.array([1, -2, 0, 0.5]) @ features + random.gumbel(size=(200, 9))
    taken = np.eye(9, dtype=np.float32)[np.where(is_real, noisy, -np.inf).argmax(axis=1)]

    def loss(weights):
        logs = log_softmax(np.where(is_real, weights @ features, -1e9), axis=1)
        return -(taken * logs).sum() + learning.RIDGE / 2 * weights @ weights

    found = learning.fit_linear(learning.Cases(features, np.zeros((200, 0)), is_real), taken)
    np.testing.assert_allclose(found, minimize(loss, np.zeros(4)).x, atol=0.01)


def test_the_networks_gradients_are_those_of_its_plain_loss():
    random = np.random.default_rng(0)
    inputs, scores, taken = (
        random.normal(size=(5, 3, 4)),
        random.normal(size=(5, 4)),
        random.random((5, 4)),
    )
    shapes = (4, 6), (6,), (6,), (1,)
    network = [random.normal(size=shape) for shape in shapes]

    def loss(flat):
        first, biases, second, offset = np.split(flat, [24, 30, 36])
        added = np.maximum(inputs @ first.reshape(4, 6) + biases, 0) @ second + offset
        return -(taken * log_softmax(scores + np.pad(added, ((0, 0), (0, 1))), axis=1)).sum() / 5

    found = learning.gradients(network, inputs, scores, taken[:, :-1], taken.sum(axis=1))
    flat, slopes = (np.concatenate([one.ravel() for one in parts]) for parts in (network, found))
    np.testing.assert_allclose(slopes, approx_fprime(flat, loss), atol=1e-5)


def test_features_from_an_earlier_fold_change_no_score():
    split = driftcal.forward(driftcal.load(synthetic=SMALL), "1d")
    remembered = driftcal.fit(split, "blend").model.score(np.arange(120))
    afresh = ModelSpec("blend", {}).fit(replace(split.test.training, across_folds={}))
    assert (remembered == afresh.score(np.arange(120))).all()
    np.testing.assert_allclose(remembered.sum(axis=1), 1, rtol=1e-5)


def test_threads_change_no_list_and_no_table(project, tmp_path):
    given = config(
        {"synthetic": SMALL | {"users": 600, "interactions": 9000}},
        models={"blend": {"resources": {"threads": 2}}},
        retraining={"ages": [1]},
    )
    project.compute(given)
    other = type(project)(tmp_path / "other")
    other.run(given, "-p", "--", "tables", cores=2)
    assert " --threads 2 " in other.output and " --model-threads 2 " in other.output
    assert other.verdict()["recommended"]["model"] == "blend"
    assert other.tables() == project.tables()
    assert other.parquet("lists/blend/*/*").equals(project.parquet("lists/blend/*/*"))


SHOP = "user,item,time\n" + "".join(
    f"{user},{item},2020-01-0{day}\n"
    for user, item, day in ["ax1", "ax1", "ax2", "ay3", "ay3", "bz2", "cz3", "cw1", "ax4", "bw4"]
)


@pytest.mark.parametrize(
    ("history", "counts", "listed"),
    [
        ({}, [0, 3, 2, 0], "xyzw"),
        ({"length": 2}, [0, 1, 2, 0], "yxzw"),
        ({"half_life": 1}, [0, 1, 2, 0], "yxzw"),
        ({"length": 1}, [0, 0, 2, 0], "yzwx"),
    ],
)
def test_repeat_by_hand(tmp_path, history, counts, listed):
    split = driftcal.forward(read(tmp_path / "log.csv", SHOP), "1d", repeats="allow", **history)
    assert split.test.training.counts.toarray()[0].tolist() == counts
    lists = Scorer(ModelSpec("repeat", {}).fit(split.test.training), split.test).lists(4)
    assert "".join(split.context.item_ids[lists[0]]) == listed
