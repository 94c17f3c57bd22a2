"""A user's model that inherits `driftcal.Model`, in the Python API and in a study."""

import sys
import textwrap

import pytest
from polars.testing import assert_frame_equal
from support.project import SMALL, config

import driftcal

#: The example in the docstring of `Model`, which is its only indented block.
EXAMPLE = textwrap.dedent(
    "\n".join(
        line
        for line in textwrap.dedent(driftcal.Model.__doc__.partition("\n")[2]).splitlines()
        if line.startswith("    ")
    )
)
MODULE = f"""
import numpy as np

import driftcal

{EXAMPLE}

class WithOwnInit(driftcal.Model):
    stochastic = False

    def __init__(self, power=1):
        self.power = power

    def fit(self, training):
        self.matrix = training.matrix
        self.weights = (self.matrix.T @ self.matrix).power(self.power)

    def score(self, users):
        return self.matrix[users] @ self.weights  # A sparse matrix.

class Plain:
    __init__, fit, score = WithOwnInit.__init__, WithOwnInit.fit, WithOwnInit.score

class ReadOnly(WithOwnInit):
    def score(self, users):
        scores = super().score(users).toarray()
        scores.flags.writeable = False
        return scores

class StopsEarly(WithOwnInit):
    def fit(self, training):
        super().fit(training)
        if training.validate:
            assert training.validate(self) > 0
        self.epochs = np.int64(3) if training.validate else training.epochs

class Transposed(WithOwnInit):
    def score(self, users):
        return super().score(users).T

class WithoutScore(driftcal.Model):
    def fit(self, training):
        pass
"""
POWERS = [0.5, 2]


@pytest.fixture(autouse=True)
def users_module(project):
    (project.folder / "subclasses.py").write_text(MODULE)
    yield
    sys.modules.pop("subclasses", None)


@pytest.fixture(scope="module")
def split():
    return driftcal.forward(driftcal.load(synthetic=SMALL), "1d")


@pytest.mark.parametrize("name", ["Cooccurrence", "WithOwnInit", "ReadOnly"])
def test_it_is_tuned_and_gives_the_lists_of_a_plain_class(split, name):
    fitted = driftcal.fit(split, f"subclasses:{name}", power=POWERS)
    plain = driftcal.fit(split, "subclasses:Plain", power=POWERS)
    assert type(fitted.model).__name__ == name
    assert (fitted.settings, fitted.score) == (plain.settings, plain.score)
    assert_frame_equal(driftcal.recommend(fitted), driftcal.recommend(plain))
    assert_frame_equal(
        driftcal.recommend(fitted, "trending"), driftcal.recommend(plain, "trending")
    )


def test_a_study_names_it_by_its_import_path(project):
    names = ["Cooccurrence", "WithOwnInit", "StopsEarly", "Plain"]
    models = {name.lower(): {"type": f"subclasses:{name}", "power": POWERS} for name in names}
    project.compute(config(models=models))
    [ndcg] = {project.value("ndcg", model=label, history="all") for label in models}
    assert ndcg > 0
    assert set(project.table("tuning").filter(model="stopsearly")["epochs"]) == {3}


def test_a_refit_gets_the_epochs_that_tuning_found(split):
    assert driftcal.fit(split, "subclasses:StopsEarly").model.epochs == 3


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Cooccurrence", {"powr": 2}, "unknown key 'powr'. Did you mean 'power'"),
        ("Cooccurrence", {"power": "high"}, "power: input should be a valid number"),
        ("WithOwnInit", {"powr": 2}, "unexpected keyword argument 'powr'. It takes: power"),
    ],
)
def test_a_wrong_setting_is_refused(split, name, settings, message):
    with pytest.raises(driftcal.DriftcalError, match=message):
        driftcal.fit(split, f"subclasses:{name}", **settings)


def test_scores_of_the_wrong_shape_are_refused(split):
    message = r"Transposed.score returned the shape \((\d+), (\d+)\) for \2 users and \1 items"
    with pytest.raises(driftcal.DriftcalError, match=message):
        driftcal.fit(split, "subclasses:Transposed")


def test_a_missing_score_method_is_named(split):
    with pytest.raises(NotImplementedError, match="WithoutScore must define score"):
        driftcal.fit(split, "subclasses:WithoutScore")
