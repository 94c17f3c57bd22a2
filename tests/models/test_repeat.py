"""`repeat` on a log that is small enough to work out by hand."""

import pytest
from support.logs import read

import driftcal
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.scoring import Scorer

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
