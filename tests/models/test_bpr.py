"""BPR's engines beside each other, its sampling, and its stacks beside single fits."""

import numpy as np
import pytest
import torch
from support.matrices import links, task_of
from support.project import SMALL

import driftcal
from driftcal import DriftcalError
from driftcal.compute import dots
from driftcal.config.grids import points
from driftcal.evaluation.fitting import Fitter, ModelSpec
from driftcal.evaluation.tuning import tune
from driftcal.models.bpr.common import BPROptions, initial_weights
from driftcal.models.bpr.numba_engine import NumbaEngine
from driftcal.models.bpr.sampling import Sampler
from driftcal.models.bpr.torch_engine import TorchEngine
from driftcal.models.bpr.torch_sampling import TorchSampler
from driftcal.models.bpr.torch_stack import TorchStackEngine
from driftcal.models.bpr.torch_validation import TorchValidation
from driftcal.models.validation import Validation

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
SAMPLERS = {"numba": Sampler, "torch": lambda training: TorchSampler(training, "cpu")}


@pytest.fixture(scope="module")
def validation():
    split = driftcal.split(driftcal.cut(driftcal.load(synthetic=SMALL)))
    return Validation(split.validation, 10)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "settings",
    [
        {"embedding_size": 64, "batch_size": 2048},
        {"embedding_size": 20, "batch_size": 37},
        {"embedding_size": 8, "batch_size": 2},  # Rows lie idle for hundreds of steps.
        {"embedding_size": 96, "batch_size": 100, "weight_decay": 0.01},
        {"embedding_size": 300, "batch_size": 100},  # Too wide for a kernel of its own.
    ],
    ids=str,
)
def test_all_engines_make_the_same_updates_from_the_same_batches(settings, device):
    training = task_of(links(0, 150, 200, 0.02)).training
    options = BPROptions(learning_rate=0.005, device=device, **settings)
    start = initial_weights(training, options.embedding_size)
    fast = NumbaEngine(start, options)
    plain = TorchEngine(start, options)
    stacked = TorchStackEngine([start], [options])
    for epoch in range(3):
        triples = Sampler(training).draw(epoch)
        fast.train(triples)
        for engine in (plain, stacked):
            engine.train(torch.tensor(triples.astype(np.int64), device=device))
    assert np.abs(plain.weights() - start).max() > 0.01
    np.testing.assert_allclose(fast.weights(), plain.weights(), atol=1e-4)
    np.testing.assert_allclose(stacked.tables[:, 0].cpu(), plain.weights(), atol=1e-4)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize(("users", "items", "size"), [(1, 5, 3), (4, 64, 16), (7, 150, 33)])
def test_dot_products_equal_numpys(monkeypatch, wide, users, items, size):
    monkeypatch.setattr(dots, "HAS_WIDE_VECTORS", wide)
    table = np.random.default_rng(0).standard_normal((users + items, size), np.float32)
    left, right = table[:users], table[users:]
    np.testing.assert_allclose(dots.Dots(right)(left), left @ right.T, atol=1e-5)


def test_start_values_have_xaviers_spread():
    weights = initial_weights(task_of(np.eye(300, 900)).training, 100)
    assert weights[:300].std() == pytest.approx((2 / 400) ** 0.5, rel=0.02)
    assert weights[300:].std() == pytest.approx((2 / 1000) ** 0.5, rel=0.02)


@pytest.mark.parametrize("kind", SAMPLERS)
def test_an_epoch_has_each_positive_once_with_a_uniform_unseen_negative(kind):
    matrix = np.array([[1, 0, 0, 1, 0], [1, 1, 1, 1, 1], [0, 1, 1, 1, 1]])
    sampler = SAMPLERS[kind](task_of(matrix).training)
    item_offset = [0, 3, 3]  # In the table of embeddings, the items follow the three users.
    epochs = np.array([np.asarray(sampler.draw(epoch), int) - item_offset for epoch in range(600)])
    users, negatives = epochs[..., 0], epochs[..., 2]
    expected = [(0, 0), (0, 3), (2, 1), (2, 2), (2, 3), (2, 4)]
    assert all(sorted(map(tuple, epoch[:, :2])) == expected for epoch in epochs)
    assert not matrix[users, negatives].any()
    np.testing.assert_allclose(np.bincount(negatives[users == 0])[[1, 2, 4]], 400, atol=60)
    assert np.mean(users[:, 0] == 0) == pytest.approx(1 / 3, abs=0.07)


@pytest.mark.parametrize("kind", SAMPLERS)
def test_under_decay_positives_are_drawn_by_weight(kind):
    sampler = SAMPLERS[kind](task_of([[1, 0.25, 0]]).training)
    drawn = np.array([np.asarray(sampler.draw(epoch))[:, 1] for epoch in range(1000)])
    assert drawn.shape == (1000, 2)
    assert np.mean(drawn == 1) == pytest.approx(0.8, abs=0.03)


def test_a_refit_for_the_tuned_epochs_is_the_best_epochs_model(validation):
    settings, training = {"learning_rate": 0.02, "embedding_size": 8}, validation.task.training
    stopped = ModelSpec("bpr", settings).fit(training, validation)
    assert 1 < stopped.epochs < 300
    refit, users = ModelSpec("bpr", settings, stopped.epochs).fit(training), np.arange(5)
    np.testing.assert_array_equal(refit.score(users), stopped.score(users))


@pytest.mark.parametrize("device", DEVICES)
def test_validation_on_the_device_equals_the_shared_one(validation, device):
    model = ModelSpec("bpr", {"embedding_size": 8}, epochs=5).fit(validation.task.training)
    model.set_weights(np.sign(model.weights), validation.task.training)  # Many ties.
    tables = torch.tensor(model.weights[None], device=device)
    assert TorchValidation(validation, device)(tables) == [validation(model)]


@pytest.mark.parametrize("device", DEVICES)
def test_a_torch_stack_finds_what_single_fits_do(validation, device):
    common = {"engine": "torch", "device": device, "max_epochs": 12, "patience": 2}
    grid = [
        common | {"learning_rate": rate, "embedding_size": size}
        for rate, size in [(0.01, 8), (0.3, 16), (1e30, 8)]
    ]
    *converged, diverged = tune("bpr", grid, validation).points
    assert diverged.status == "failed"
    for point in converged:
        alone = ModelSpec("bpr", point.settings).fit(validation.task.training, validation)
        assert point.score == pytest.approx(validation(alone), abs=1e-3)
        assert point.epochs == alone.epochs


def test_threads_change_nothing_and_a_diverging_point_is_recorded(validation):
    grid = [{"learning_rate": rate, "embedding_size": 8} for rate in (1e30, 1e-7, 1e-6, 0.02)]
    tuning = tune("bpr", grid, validation)
    assert tuning == tune("bpr", grid, validation, threads=3)
    assert [point.status for point in tuning.points] == ["failed", "ok", "ok", "ok"]
    assert tuning.best is tuning.points[-1]
    with pytest.raises(DriftcalError, match="every grid point of bpr failed"):
        tune("bpr", grid[:1], validation)


def test_a_gpu_that_is_not_there_is_a_clear_error(validation, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(DriftcalError, match=r"finds no GPU.*device: cpu"):
        tune("bpr", [{"device": "cuda"}], validation)


def test_a_numba_stack_gives_exactly_the_single_fits_in_any_memory(validation):
    grid = points(
        {"learning_rate": [0.01, 0.1], "embedding_size": [8, 20], "weight_decay": [0, 0.01]}
    )
    training = validation.task.training
    fitter = Fitter(training, 1)
    tuning = tune("bpr", grid, validation, fitter)
    for point in tuning.points:
        alone = ModelSpec("bpr", point.settings).fit(training, validation)
        assert (point.score, point.epochs) == (validation(alone), alone.epochs)
    kept = fitter.fit(tuning.spec, lambda model: pytest.fail("the best point was fitted again"))
    assert validation(kept.model) == tuning.best.score
    one_at_a_time = 1.5 * ModelSpec("bpr", grid[-1]).memory(training) / 2**30
    assert tune("bpr", grid, validation, Fitter(training, one_at_a_time)) == tuning
    halved = [point | {"halve_every": 1} for point in grid]
    with pytest.raises(DriftcalError, match="halve_every trains all 4 grid points at once"):
        tune("bpr", halved, validation, Fitter(training, one_at_a_time))


@pytest.mark.parametrize("engine", ["numba", "torch"])
def test_a_halved_grid_is_the_same_after_a_shorter_one(validation, tmp_path, engine):
    common = {"embedding_size": 8, "halve_every": 2, "engine": engine, "max_epochs": 9}
    grid = [common | {"learning_rate": rate} for rate in (1e-6, 1e-5, 0.1)]
    fresh = tune("bpr", grid, validation)
    assert [point.status for point in fresh.points] == ["dropped", "dropped", "ok"]
    tune("bpr", grid[:2], validation, checkpoints=tmp_path)
    assert tune("bpr", grid, validation, threads=2, checkpoints=tmp_path) == fresh
