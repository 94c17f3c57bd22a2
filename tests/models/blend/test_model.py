"""`blend` as a whole: its cache and its threads."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from support.project import SMALL, config

import driftcal
from driftcal.evaluation.fitting import ModelSpec

USERS = np.arange(SMALL["users"])


def small_split():
    return driftcal.forward(driftcal.load(synthetic=SMALL), "1d")


def test_signals_from_an_earlier_fold_change_no_score():
    split = small_split()
    with_cache = driftcal.fit(split, "blend").model.score(USERS)
    without_cache = ModelSpec("blend", {}).fit(replace(split.test.training, across_folds={}))
    assert (with_cache == without_cache.score(USERS)).all()
    np.testing.assert_allclose(with_cache.sum(axis=1), 1, rtol=1e-5)


def test_categories_may_be_known_only_for_items_of_the_last_period():
    training = small_split().test.training
    past = training.past()
    # The item 0 is the only one with a category, and has no row before the last window.
    past = past.rows((past.item > 0) | (past.window == 1))
    assert 0 in past.item
    categories = csr_array(([1.0], ([0], [0])), shape=(training.matrix.shape[1], 1))
    metadata = replace(training.metadata, item_categories=categories)
    model = ModelSpec("blend", {}).fit(replace(training, past=lambda: past, metadata=metadata))
    np.testing.assert_allclose(model.score(np.unique(past.user)).sum(axis=1), 1, rtol=1e-5)


@pytest.mark.slow
def test_threads_change_no_list_and_no_table(project, tmp_path):
    settings = config(
        {"synthetic": SMALL | {"users": 600, "interactions": 9000}},
        models={"blend": {"resources": {"threads": 2}}},
        retraining={"ages": [1]},
    )
    project.compute(settings)
    threaded = type(project)(tmp_path / "threaded")
    threaded.run(settings, "-p", "--", "tables", cores=2)
    assert " --threads 2 " in threaded.output and " --model-threads 2 " in threaded.output
    assert threaded.verdict()["recommended"]["model"] == "blend"
    assert threaded.tables() == project.tables()
    assert threaded.parquet("lists/blend/*/*").equals(project.parquet("lists/blend/*/*"))
