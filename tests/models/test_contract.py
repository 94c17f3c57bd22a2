"""What every model must do."""

import numpy as np
import pytest
from hypothesis import given, settings
from support.matrices import links, seeds, task_of

from driftcal import DriftcalError
from driftcal.evaluation.fitting import ModelSpec
from driftcal.models.registry import MODELS
from driftcal.models.scoring import Scorer

#: Settings with which these models learn a tiny matrix.
SETTINGS = {
    "bpr": {"learning_rate": 0.05, "embedding_size": 4, "weight_decay": 0.01},
    "ials": {"factors": 2, "regularization": 1},
    "sasrec": {"learning_rate": 0.02, "embedding_size": 8, "layers": 1, "max_length": 8},
}
EPOCHS = {"bpr": 100, "sasrec": 30}
each_model = pytest.mark.parametrize("kind", MODELS.built_in)


def scorer(kind, matrix):
    task = task_of(matrix)
    spec = ModelSpec(kind, SETTINGS.get(kind, {}), epochs=EPOCHS.get(kind))
    return Scorer(spec.fit(task.training), task)


@each_model
@settings(max_examples=10)
@given(seeds)
def test_no_list_holds_a_seen_or_repeated_item(kind, seed):
    matrix = links(seed, density=0.5)
    matrix[1], matrix[2] = 1, 0  # One user has every item, and one has none.
    for seen, row in zip(matrix, scorer(kind, matrix).lists(8), strict=True):
        items = row[row >= 0]
        assert len(set(items)) == len(items) == min(8, (seen == 0).sum())
        assert not seen[items].any()


@each_model
def test_a_user_with_no_history_gets_popular_items_and_unknown_items_score_zero(kind):
    matrix = links(1)
    matrix[2] = matrix[:, 3] = 0
    fitted = scorer(kind, matrix)
    by_popularity = np.argsort(-matrix.sum(axis=0), kind="stable")
    assert fitted.lists(5)[2].tolist() == by_popularity[:5].tolist()
    assert not fitted.model.score(np.arange(12))[:, 3].any()


@each_model
def test_the_same_seed_gives_the_same_scores_in_any_block(kind):
    first, second = (scorer(kind, links(2)).model for _ in range(2))
    np.testing.assert_allclose(
        first.score(np.arange(12))[[7, 3]], second.score(np.array([7, 3])), atol=1e-6
    )


@pytest.mark.parametrize("kind", sorted(set(MODELS.built_in) - {"popularity", "random", "repeat"}))
def test_the_missing_square_of_a_checkerboard_comes_first(kind):
    board = (np.add.outer(np.arange(20), np.arange(20)) % 2 == 0) & ~np.eye(20, dtype=bool)
    assert scorer(kind, board).lists(1)[:, 0].tolist() == list(range(20))


def test_a_catalogue_too_large_is_refused_with_the_estimate():
    training = task_of(np.ones((1, 100_000))).training
    with pytest.raises(DriftcalError, match=r"ease needs about 186 GB.*limits\.memory_gb"):
        ModelSpec("ease", {}).require_memory(training, 16)
