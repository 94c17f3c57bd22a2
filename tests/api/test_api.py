import polars as pl
import pytest
from support.project import SMALL, config

import driftcal

GRID = {"embedding_size": 8, "learning_rate": [0.01, 0.05]}


@pytest.fixture(scope="module")
def data():
    return driftcal.load(synthetic=SMALL)


@pytest.mark.parametrize("protocol", ["in_window", "random", "forward"])
def test_the_api_gives_the_workflows_numbers(project, data, protocol):
    project.compute(
        config(protocol=protocol, models={"bpr": GRID}, rerankers={"calibrated": {"weight": 0.3}})
    )
    window = driftcal.cut(data) if protocol == "random" else driftcal.cut(data, "1d", 2)
    split = (
        driftcal.forward(data, "1d", 2)
        if protocol == "forward"
        else driftcal.split(window, protocol)
    )
    lists = driftcal.recommend(driftcal.fit(split, "bpr", **GRID), "calibrated", weight=0.3)
    measured = driftcal.measure(split, lists)
    history = "all" if protocol == "random" else "window"
    assert len(measured) == 9
    assert measured == {
        name: pytest.approx(project.value(name, reranker="calibrated", history=history))
        for name in measured
    }
    assert driftcal.measure(split, lists, per_user=True)["ndcg"].mean() == pytest.approx(
        measured["ndcg"]
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda split: driftcal.fit(split, "ease", regularisation=1),
            "Did you mean 'regularization'",
        ),
        (lambda split: driftcal.recommend(driftcal.fit(split, "p3"), "trending"), "forward"),
        (
            lambda split: driftcal.recommend(driftcal.fit(split, "p3"), "twra", weight=[0.1, 0.2]),
            "one weight",
        ),
        (
            lambda split: driftcal.measure(
                split, pl.DataFrame({"user": "u001", "rank": 1, "item": "new"})
            ),
            "item 'new'",
        ),
        (
            lambda split: driftcal.measure(
                split, pl.DataFrame({"user": "u001", "rank": [1, 2], "item": "i01"})
            ),
            "repeat",
        ),
    ],
)
def test_misuse_gets_a_clear_error(data, call, message):
    with pytest.raises(driftcal.DriftcalError, match=message):
        call(driftcal.split(driftcal.cut(data)))


def test_measure_takes_pandas_text_ranks_and_no_rows():
    split = driftcal.forward(driftcal.load(synthetic=SMALL), "1d", anchor="latest")
    lists = driftcal.recommend(driftcal.fit(split, "ease"))
    as_text = lists.with_columns(pl.col("rank").cast(pl.String)).to_pandas()
    assert driftcal.measure(split, as_text) == driftcal.measure(split, lists)
    assert driftcal.measure(split, as_text[:0])["ndcg"] == 0
    with pytest.raises(driftcal.DriftcalError, match="whole numbers, not 'first'"):
        driftcal.measure(split, as_text.assign(rank="first"))


def test_a_splits_test_task_knows_the_excluded_items():
    data = driftcal.load(synthetic=SMALL)
    item = driftcal.cut(data).table["item"][0]
    training = driftcal.forward(data, "1d", exclude=[item]).test.training
    assert training.item_ids[training.unavailable].tolist() == [item]
