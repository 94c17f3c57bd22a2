from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.logs import read
from support.matrices import links, seeds
from support.project import config

import driftcal
from driftcal.checking import validate
from driftcal.config.studies import Study
from driftcal.datasets.log import Ids
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import ALL
from driftcal.protocols.registry import PROTOCOLS
from driftcal.protocols.samples.cutting import sample_of


def protocol_named(name):
    return PROTOCOLS.load(name)(Study(dataset="d", protocol=name), False)


def sample(matrix):
    user, item = np.nonzero(matrix)
    return sample_of(
        pl.DataFrame({"user": user, "item": item}),
        Ids(*(pl.Series(range(n)) for n in matrix.shape)),
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (1, [1, 0, 0]),
        (2, [1, 0, 1]),
        (3, [1, 1, 1]),
        (9, [7, 1, 1]),
        (19, [17, 1, 1]),
        (20, [16, 2, 2]),
    ],
)
def test_the_rounding_rule(rows, expected):
    parts = protocol_named("in_window").row_parts(sample(np.ones((1, rows))), ALL, 0)
    assert np.bincount(parts, minlength=3).tolist() == expected


@given(seeds, st.sampled_from(["in_window", "random"]))
def test_splits_are_disjoint_and_complete(seed, protocol):
    whole = sample(links(seed, 15, 40))
    validation, test = (
        protocol_named(protocol).task(whole, ALL, 1, split, seed) for split in SPLITS
    )
    parts = validation.training.matrix + validation.relevant + test.relevant
    assert parts.max() == 1
    assert parts.nnz == len(whole.user)
    assert (validation.seen != validation.training.matrix).nnz == 0
    assert (test.seen != validation.seen + validation.relevant).nnz == 0
    assert test.training.matrix.multiply(test.relevant).nnz == 0
    if protocol == "random":
        assert test.relevant.nnz == len(whole.user) // 10
        assert test.training.matrix.nnz == len(whole.user) - test.relevant.nnz


def test_each_row_is_as_likely_to_be_tested():
    one = sample(np.ones((1, 10)))
    tested = Counter(
        int(np.argmax(protocol_named("in_window").row_parts(one, ALL, seed)))
        for seed in range(1000)
    )
    assert len(tested) == 10
    assert max(tested.values()) < 140


# On day 4, the test period: a repeats x and finds z, b has a brand-new item, and c is a new user.
SHOP = "user,item,time\n" + "".join(
    f"{user},{item},2020-01-0{day}\n"
    for user, item, day in ["ax1", "bz1", "ay2", "bx2", "by3", "ax4", "az4", "bw4", "cx4"]
)


def test_forward_by_hand(tmp_path):
    data = read(tmp_path / "log.csv", SHOP)
    task = driftcal.forward(data, "1d", 1).test
    assert task.training.matrix.toarray().tolist() == [[0, 0, 0], [0, 1, 0]]
    assert task.seen.toarray().tolist() == [[1, 1, 0], [1, 1, 1]]
    assert task.relevant.toarray().tolist() == [[0, 0, 1], [0, 0, 0]]
    assert task.calibration_items.toarray().tolist() == [[0, 1, 0, 1], [1, 0, 0, 0]]
    assert task.audience.tolist() == [0]
    decayed = driftcal.forward(data, "1d", half_life=1).test.training.matrix
    assert decayed.toarray().tolist() == [[0.25, 0.5, 0], [0.5, 1, 0.25]]


def test_allowed_repeats_are_hits_and_nothing_is_masked(tmp_path):
    task = driftcal.forward(read(tmp_path / "log.csv", SHOP), "1d", repeats="allow").test
    assert task.seen.nnz == 0
    assert task.relevant.toarray().tolist() == [[1, 0, 1], [0, 0, 0]]


def test_decay_has_a_floor(tmp_path):
    task = driftcal.forward(read(tmp_path / "log.csv", SHOP), "1d", half_life=0.01).test
    assert task.training.matrix.data.min() == 1e-12


def test_only_a_subclass_of_forward_may_have_a_cut_off():
    with pytest.raises(driftcal.DriftcalError, match="must be a subclass of Forward"):
        validate(config(protocol="support.own_methods:ThirdsWithCutoff"))
