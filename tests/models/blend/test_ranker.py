"""The ranker's two solvers, against plain versions of their losses."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import log_softmax

from driftcal.models.blend.features import Examples
from driftcal.models.blend.linear import RIDGE, NewtonSolver
from driftcal.models.blend.network import Batch, Network
from driftcal.models.blend.training_set import TrainingSet

USERS, FEATURES, CANDIDATES = 200, 4, 9


@pytest.fixture
def training_set():
    """Each user consumes one candidate, drawn from a softmax with known weights."""
    random = np.random.default_rng(0)
    features = random.standard_normal((USERS, FEATURES, CANDIDATES), np.float32)
    is_candidate = random.random((USERS, CANDIDATES)) < 0.9
    utility = np.array([1, -2, 0, 0.5]) @ features + random.gumbel(size=(USERS, CANDIDATES))
    consumed = np.where(is_candidate, utility, -np.inf).argmax(axis=1)
    labels = np.eye(CANDIDATES, dtype=np.float32)[consumed]
    return TrainingSet(Examples(features, np.zeros((USERS, 0)), is_candidate), labels)


def linear_loss(weights, training_set):
    examples, labels = training_set
    scores = np.where(examples.is_candidate, weights @ examples.features, -1e9)
    return -(labels * log_softmax(scores, axis=1)).sum() + RIDGE / 2 * weights @ weights


def test_newtons_method_finds_the_minimum_of_the_plain_loss(training_set):
    expected = minimize(linear_loss, np.zeros(FEATURES), args=(training_set,)).x
    np.testing.assert_allclose(NewtonSolver(training_set).solve(), expected, atol=0.01)


def test_the_gradient_and_the_hessian_are_those_of_the_plain_loss(training_set):
    def plain_gradient(weights):
        return approx_fprime(weights, linear_loss, 1e-5, training_set)

    solver, weights = NewtonSolver(training_set), np.array([0.5, -1, 0.2, 0])
    current = solver.evaluate(weights)
    expected_features = solver.expected_features(current)
    gradient = solver.gradient(current, expected_features)
    hessian = solver.hessian(current, expected_features)
    assert current.loss == pytest.approx(linear_loss(weights, training_set), rel=1e-5)
    np.testing.assert_allclose(gradient, plain_gradient(weights), atol=0.01)
    np.testing.assert_allclose(hessian, approx_fprime(weights, plain_gradient, 1e-4), atol=0.05)


def test_the_line_search_shortens_a_step_that_overshoots(training_set):
    solver = NewtonSolver(training_set)
    start = solver.evaluate(np.zeros(FEATURES))
    gradient = solver.gradient(start, solver.expected_features(start))
    assert solver.evaluate(-gradient).loss > start.loss
    assert solver.line_search(start, gradient, step=gradient).loss < start.loss


def test_the_networks_gradients_are_those_of_its_plain_loss():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(5, 3, 4))
    scores, labels = random.normal(size=(5, 4)), random.random((5, 4))
    network = Network(*(random.normal(size=shape) for shape in [(4, 6), 6, 6, 1]))

    def flat(parameters):
        return np.concatenate([array.ravel() for array in parameters])

    def loss(parameters):
        hidden_weights, hidden_biases, output_weights, bias = np.split(parameters, [24, 30, 36])
        hidden = np.maximum(inputs @ hidden_weights.reshape(4, 6) + hidden_biases, 0)
        corrections = np.pad(hidden @ output_weights + bias, ((0, 0), (0, 1)))
        return -(labels * log_softmax(scores + corrections, axis=1)).sum() / 5

    gradients = network.gradients(Batch(inputs, scores, labels[:, :-1], labels.sum(axis=1)))
    np.testing.assert_allclose(flat(gradients), approx_fprime(flat(network), loss), atol=1e-5)
