import sys

import numpy as np
import pytest
from support.project import SMALL

import driftcal
from driftcal.components import is_importable
from driftcal.metrics.registry import METRICS
from driftcal.models.ease import Ease
from driftcal.models.registry import MODELS
from driftcal.protocols.registry import PROTOCOLS
from driftcal.rerankers.calibrated import Calibrated
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.trending import Trending
from driftcal.rerankers.twra import TWRA

CELL = """
class Mine:
    def __init__(self, power=1):
        self.power = power

    def fit(self, training):
        self.counts = training.matrix.sum(axis=0)

    def score(self, users):
        return SIGN * self.counts[None].repeat(len(users), 0) ** self.power
"""


@pytest.fixture(scope="module")
def data():
    return driftcal.load(synthetic=SMALL)


@pytest.fixture(scope="module")
def split(data):
    return driftcal.forward(data, "1d")


def run_cell(monkeypatch, sign):
    """Define the class in `__main__`, as a notebook does, and return it."""
    names = {"__name__": "__main__", "SIGN": sign}
    exec(CELL, names)
    monkeypatch.setattr(sys.modules["__main__"], "Mine", names["Mine"], raising=False)
    return names["Mine"]


@pytest.mark.parametrize("registry", [MODELS, RERANKERS, METRICS, PROTOCOLS], ids=lambda r: r.noun)
def test_a_built_in_class_has_its_built_in_name(registry):
    names = list(registry.built_in)
    assert [registry.name_of(registry.load(name)) for name in names] == names


def test_an_importable_class_has_its_import_path(project):
    (project.folder / "mine.py").write_text(f"{CELL}\nclass Outer:\n    class Inner(Mine): ...\n")
    for path in ("mine:Mine", "mine:Outer.Inner"):
        assert MODELS.name_of(MODELS.load(path)) == path
        assert is_importable(path)


def test_a_class_that_is_defined_anew_leaves_the_earlier_one_as_it_was(monkeypatch, split):
    first, second = run_cell(monkeypatch, sign=1), run_cell(monkeypatch, sign=-1)
    assert not is_importable(MODELS.name_of(second))
    assert MODELS.name_of(first) == MODELS.name_of(first) != MODELS.name_of(second)
    popular = driftcal.recommend(driftcal.fit(split, "popularity"))
    for given, is_popular in ((first, True), (second, False), (first, True)):
        fitted = driftcal.fit(split, given, power=[1, 2])
        assert type(fitted.model) is given
        assert driftcal.recommend(fitted).equals(popular) == is_popular
    assert type(driftcal.fit(split, "__main__:Mine").model) is second


def test_rerankers_and_metrics_may_be_classes(data):
    class Reversed(driftcal.Reranker):
        def rerank(self, block, context):
            return block.top(context.k)[0][:, ::-1]

    class Ones(driftcal.Metric):
        def measure(self, lists, context):
            return np.ones(len(lists))

    for metrics in (Ones, [Ones], {Ones: {}}, {"ones": Ones}, {"ones": {"type": Ones}}):
        split = driftcal.forward(data, "1d", metrics=metrics)
        assert "ones" in split.experiment.study.metrics
    fitted = driftcal.fit(split, Ease)
    plain, backwards = driftcal.recommend(fitted), driftcal.recommend(fitted, Reversed)
    assert driftcal.measure(split, plain)["ones"] == 1
    assert backwards.filter(rank=10)["item"].equals(plain.filter(rank=1)["item"])
    by_names = driftcal.recommend(
        fitted, RERANKERS.name_of(Reversed), after={"type": "calibrated", "weight": 0.9}
    )
    chained = driftcal.recommend(fitted, Reversed, after={"type": Calibrated, "weight": 0.9})
    assert chained.equals(by_names)
    by_name = driftcal.recommend(fitted, "twra", weight=0.5, after="trending")
    assert driftcal.recommend(fitted, TWRA, weight=0.5, after=Trending).equals(by_name)


def test_an_instance_or_a_class_of_another_kind_gets_a_clear_error(split):
    with pytest.raises(driftcal.DriftcalError, match="its class, not an instance of Ease"):
        driftcal.fit(split, Ease())
    with pytest.raises(driftcal.DriftcalError, match="lacks fit and score"):
        driftcal.fit(split, Calibrated)
    with pytest.raises(driftcal.DriftcalError, match="not an instance of Calibrated"):
        driftcal.recommend(driftcal.fit(split, Ease), "twra", after=Calibrated(weight=0.5))
