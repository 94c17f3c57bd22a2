"""A softmax over each user's candidates that is linear in their features, and Newton's method.

This is the conditional logit model. With the scores `s = weights @ features`, its loss is

    sum over users and candidates of  -label * log(softmax(s))  +  ridge / 2 * |weights|^2
"""

import math
from typing import NamedTuple

import numpy as np

from driftcal.models.blend.features import Examples
from driftcal.models.blend.training_set import TrainingSet

RIDGE = 5.0
#: Kinds of event about double the features, and the events to predict are often few.
RIDGE_WITH_EVENTS = 20.0
#: The score of padding, which gets a probability of exactly zero.
NO_SCORE = np.float32(-1e30)
#: The exponential of anything much lower would be a denormal float32, which is slow.
_MIN_EXPONENT = -60
_MAX_ITERATIONS = 20
#: The solver stops after a step whose Newton decrement is below this, in nats over all users. What
#: is left to gain after that step is far less.
_TOLERANCE = 1
#: The line search accepts a step that promises no more than this, even if the loss does not fall.
_LINE_SEARCH_TOLERANCE = 1e-3
#: The Hessian is summed over blocks of so many users, whose features stay in the CPU's cache.
_BLOCK_USERS = 16


class Softmax(NamedTuple):
    probabilities: np.ndarray
    #: For each row, the log of the sum of the exponentials of its scores.
    log_sum_exp: np.ndarray


def softmax(scores: np.ndarray) -> Softmax:
    """Return the softmax of each row. A row of nothing but `NO_SCORE` gets zeros."""
    highest = scores.max(axis=1, keepdims=True)
    exponentials = np.exp(np.maximum(scores - highest, _MIN_EXPONENT)) * (scores > NO_SCORE)
    totals = exponentials.sum(axis=1, keepdims=True).clip(1)
    return Softmax(exponentials / totals, (np.log(totals) + highest)[:, 0])


def linear_scores(examples: Examples, weights: np.ndarray) -> np.ndarray:
    """Return the scores of users by candidates."""
    scores = weights.astype(np.float32) @ examples.features
    return np.where(examples.is_candidate, scores, NO_SCORE)


class Iterate(NamedTuple):
    """Weights that the solver has tried, with what they give."""

    weights: np.ndarray
    loss: float
    probabilities: np.ndarray


class NewtonSolver:
    """It finds the weights of least loss. The loss is convex, so a few iterations are enough."""

    def __init__(self, training_set: TrainingSet, ridge: float = RIDGE) -> None:
        self.ridge = ridge
        self.examples, labels = training_set
        self.example_weights = labels.sum(axis=1)
        by_user = np.matmul(self.examples.features, labels[:, :, None])
        #: Each feature's sum over the consumed candidates, weighted by their labels.
        self.observed_features = by_user.sum(axis=0, dtype=np.float64)[:, 0]

    def solve(self) -> np.ndarray:
        """Return a weight for each feature."""
        current = self.evaluate(np.zeros(len(self.observed_features)))
        for _ in range(_MAX_ITERATIONS):
            expected_features = self.expected_features(current)
            gradient = self.gradient(current, expected_features)
            hessian = self.hessian(current, expected_features)
            newton_step = np.linalg.solve(hessian, gradient)
            current = self.line_search(current, gradient, newton_step)
            if gradient @ newton_step < _TOLERANCE:
                break
        return current.weights

    def evaluate(self, weights: np.ndarray) -> Iterate:
        probabilities, log_sum_exp = softmax(linear_scores(self.examples, weights))
        normalisers = self.example_weights @ log_sum_exp.astype(np.float64)
        cross_entropy = normalisers - self.observed_features @ weights
        penalty = self.ridge / 2 * weights @ weights
        return Iterate(weights, cross_entropy + penalty, probabilities)

    def expected_features(self, current: Iterate) -> np.ndarray:
        """Return users by features: each feature's mean under the user's probabilities."""
        means = np.matmul(self.examples.features, current.probabilities[:, :, None])
        return means[:, :, 0].astype(np.float64)

    def gradient(self, current: Iterate, expected_features: np.ndarray) -> np.ndarray:
        """Return the expected features less the observed ones, plus the penalty's gradient."""
        expected = self.example_weights @ expected_features
        return expected - self.observed_features + self.ridge * current.weights

    def hessian(self, current: Iterate, expected_features: np.ndarray) -> np.ndarray:
        """Return the users' summed covariances of the features, E[ff'] - E[f]E[f]', plus ridge."""
        hessian = self.ridge * np.eye(len(current.weights))
        hessian -= (expected_features.T * self.example_weights) @ expected_features
        block_count = math.ceil(len(self.example_weights) / _BLOCK_USERS)
        for features, probabilities, example_weights in zip(
            np.array_split(self.examples.features, block_count),
            np.array_split(current.probabilities, block_count),
            np.array_split(self.example_weights, block_count),
            strict=True,
        ):
            scaled = features * np.sqrt(probabilities * example_weights[:, None])[:, None]
            hessian += np.matmul(scaled, scaled.transpose(0, 2, 1)).sum(axis=0)
        return hessian

    def line_search(self, current: Iterate, gradient: np.ndarray, step: np.ndarray) -> Iterate:
        """Return where the step leads, after halving it for as long as it raises the loss."""
        trial = self.evaluate(current.weights - step)
        while trial.loss > current.loss and gradient @ step > _LINE_SEARCH_TOLERANCE:
            step = step / 2
            trial = self.evaluate(current.weights - step)
        return trial
