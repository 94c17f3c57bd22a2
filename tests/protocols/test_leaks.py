"""Models and re-rankers are given nothing of the rows that they are tested on."""

import dataclasses
import sys
import types

import numpy as np
import polars as pl
import pytest
from scipy.sparse import issparse
from support.logs import read, synthetic

import driftcal
from driftcal.protocols.holdout import TEST

PROTOCOLS = ["forward", "in_window", "random", "leave_last_out"]


def contents(value, path="", visited=None):
    """Every array, text and number that attributes, items and closures lead to, by its path."""
    visited = {} if visited is None else visited
    if isinstance(value, np.ndarray | pl.Series):
        return {path: str(value.to_list() if isinstance(value, pl.Series) else value.tolist())}
    if issparse(value):
        return contents(value.toarray(), path)
    if isinstance(value, str | int | float | np.generic | types.NoneType):
        return {path: value}
    if id(value) in visited or isinstance(value, type | types.ModuleType):
        return {}
    visited[id(value)] = value
    if isinstance(value, types.FunctionType):
        parts = dict(enumerate(cell.cell_contents for cell in value.__closure__ or ()))
    elif isinstance(value, list | tuple):
        parts = dict(enumerate(value))
    else:
        parts = value if isinstance(value, dict) else vars(value)
    found = {}
    for name, part in parts.items():
        found |= contents(part, f"{path}.{name}", visited)
    return found


@pytest.fixture
def given(monkeypatch):
    """What the classes of the module `spies` were last given."""
    kept = {}

    class Model:
        def fit(self, training):
            self.degree = training.item_degree
            # validate is the one way to the validation rows, and it returns only a number.
            kept["model"] = contents(dataclasses.replace(training, validate=None))

        def score(self, users):
            return np.tile(self.degree, (len(users), 1))

    class Reranker(driftcal.Reranker):
        def __init__(self):
            pass

        def rerank(self, block, context):
            kept["re-ranker"] = contents((block, context))
            return block.top(context.k)[0]

    spies = types.SimpleNamespace(Model=Model, Reranker=Reranker, __spec__=None)
    monkeypatch.setitem(sys.modules, "spies", spies)
    return kept


def split_of(rows, protocol, folder):
    data = read(folder / "log.csv", rows.write_csv())
    if protocol == "forward":
        return driftcal.forward(data, "1d")
    return driftcal.split(driftcal.cut(data), protocol)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_other_answers_change_nothing_that_models_and_re_rankers_get(given, protocol, tmp_path):
    rows = synthetic()
    split = split_of(rows, protocol, tmp_path)
    if protocol == "forward":
        # A third of the evaluated users no longer come back.
        gone = split.context.metadata.users.gather(split.test.users_with_relevant[::3]).implode()
        is_tested = pl.col("time").dt.date() == rows["time"].max().date()
        other = split_of(rows.filter(~(is_tested & pl.col("user").is_in(gone))), protocol, tmp_path)
    else:
        other = split_of(rows, protocol, tmp_path)
        # The test rows are changed in place, since other rows would be split in another way.
        [sample] = other.samples.values()
        is_tested = other.experiment.protocol.row_parts(sample, other.history, other.seed) == TEST
        sample.item[is_tested] = (sample.item[is_tested] + 1) % sample.shape[1]
    assert contents(other.test.relevant) != contents(split.test.relevant)

    seen = []
    for tried in (split, other):
        fitted = driftcal.fit(tried, "spies:Model")
        fitted.context.cached("of a metric", lambda tried=tried: tried.test.relevant)
        driftcal.recommend(fitted, "spies:Reranker")
        seen.append(contents(given))
    assert {".model..matrix", ".re-ranker..1.task.history"} < set(seen[0]) == set(seen[1])
    assert [path for path in seen[0] if seen[0][path] != seen[1][path]] == []


def test_measure_counts_the_users_that_have_no_list(tmp_path, recwarn):
    split = split_of(synthetic(), "forward", tmp_path)
    lists = driftcal.recommend(driftcal.fit(split, "popularity"))
    evaluated = driftcal.measure(split, lists, per_user=True)["user"]
    driftcal.measure(split, lists.filter(pl.col("user").is_in(evaluated.implode())))
    assert not recwarn.list
    with pytest.warns(
        UserWarning, match=f"for {len(evaluated) - 20} of the {len(evaluated)} users"
    ):
        driftcal.measure(split, lists.filter(pl.col("user").is_in(evaluated.head(20).implode())))
