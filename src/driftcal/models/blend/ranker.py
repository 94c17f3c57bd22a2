"""A softmax over each user's candidates: linear in the features, then corrected at the top."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

RIDGE = 5.0
#: The network corrects the scores of so many leading candidates.
LEADERS, HIDDEN = 64, 32
STEPS, BATCH, RATE, DECAY = 200, 64, 0.01, 20.0
_NEVER = np.float32(-1e30)


class Cases(NamedTuple):
    #: Users by features by candidates, and users by their own features.
    candidates: np.ndarray
    users: np.ndarray
    #: Users by candidates: which are no padding.
    is_real: np.ndarray


def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's probabilities, and the log of its sum."""
    top = scores.max(axis=1, keepdims=True)
    # Anything less would be a denormal float32, which is slow.
    shares = np.exp(np.maximum(scores - top, -60)) * (scores > _NEVER)
    total = shares.sum(axis=1, keepdims=True).clip(1)
    return shares / total, (np.log(total) + top)[:, 0]


def _linear(cases: Cases, weights: np.ndarray) -> np.ndarray:
    return np.where(cases.is_real, weights.astype(np.float32) @ cases.candidates, _NEVER)


def fit_linear(cases: Cases, taken: np.ndarray) -> np.ndarray:
    """Newton's method. `taken` is what each user consumed, and a row's sum is their weight."""
    features, counts = cases.candidates, taken.sum(axis=1)
    observed = np.matmul(features, taken[:, :, None]).sum(axis=0, dtype=np.float64)[:, 0]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances, log_sums = softmax(_linear(cases, weights))
        fit = counts @ log_sums.astype(np.float64) - observed @ weights
        return fit + RIDGE / 2 * weights @ weights, chances

    weights = np.zeros(features.shape[1])
    value, chances = loss(weights)
    for _ in range(20):
        means = np.matmul(features, chances[:, :, None])[:, :, 0].astype(np.float64)
        gradient = counts @ means - observed + RIDGE * weights
        curvature = RIDGE * np.eye(len(weights)) - (means.T * counts) @ means
        for rows in np.array_split(np.arange(len(counts)), -(-len(counts) // 16)):
            at = slice(rows[0], rows[-1] + 1)  # So few users stay in the CPU's cache.
            scaled = features[at] * np.sqrt(chances[at] * counts[at, None])[:, None]
            curvature += np.matmul(scaled, scaled.transpose(0, 2, 1)).sum(axis=0)
        step = np.linalg.solve(curvature, gradient)
        gain = gradient @ step
        while (tried := loss(weights - step))[0] > value and gradient @ step > 1e-3:
            step /= 2
        weights, (value, chances) = weights - step, tried
        if gain < 1:  # In nats over all users. Newton's last step leaves far less than that.
            break
    return weights


def _leaders(cases: Cases, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of each user's best candidates, and users by those by all features."""
    count = min(LEADERS, scores.shape[1])
    places = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    own = cases.candidates[np.arange(len(places))[:, None], :, places]
    shared = np.broadcast_to(cases.users[:, None], (*places.shape, cases.users.shape[1]))
    return places, np.concatenate([own, shared], axis=2)


@dataclass
class Learner:
    weights: np.ndarray
    #: The network's inputs are standardised by these.
    centre: np.ndarray
    scale: np.ndarray
    #: Its hidden weights and biases, its output weights, and what it adds to every leader.
    network: list[np.ndarray]

    @classmethod
    def fit(cls, cases: Cases, taken: np.ndarray) -> "Learner":
        weights = fit_linear(cases, taken)
        scores = _linear(cases, weights)
        places, inputs = _leaders(cases, scores)
        centre, scale = inputs.mean(axis=(0, 1)), inputs.std(axis=(0, 1)) + np.float32(0.05)
        # All other candidates keep their scores, so one more column stands for them together.
        leading, wanted = (np.take_along_axis(one, places, axis=1) for one in (scores, taken))
        np.put_along_axis(scores, places, _NEVER, axis=1)
        leading = np.column_stack([leading, softmax(scores)[1]])
        network = _train((inputs - centre) / scale, leading, wanted, taken.sum(axis=1))
        return cls(weights, centre, scale, network)

    def probabilities(self, cases: Cases) -> np.ndarray:
        scores = _linear(cases, self.weights)
        places, inputs = _leaders(cases, scores)
        _, corrections = _forward(self.network, (inputs - self.centre) / self.scale)
        corrected = np.take_along_axis(scores, places, axis=1) + corrections
        np.put_along_axis(scores, places, corrected, axis=1)
        return softmax(scores)[0]


def _forward(network: list[np.ndarray], inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first, biases, second, offset = network
    hidden = np.maximum(inputs.reshape(-1, inputs.shape[2]) @ first + biases, 0)
    return hidden, (hidden @ second + offset).reshape(inputs.shape[:2])


def gradients(
    network: list[np.ndarray],
    inputs: np.ndarray,
    scores: np.ndarray,
    wanted: np.ndarray,
    counts: np.ndarray,
) -> list[np.ndarray]:
    """Of the users' mean cross-entropy. `scores` has a last column for the other candidates."""
    hidden, corrections = _forward(network, inputs)
    chances = softmax(scores + np.pad(corrections, ((0, 0), (0, 1))))[0][:, :-1]
    errors = ((chances * counts[:, None] - wanted) / len(counts)).ravel()
    back = (hidden > 0) * errors[:, None]
    first = inputs.reshape(len(errors), -1).T @ back * network[2]
    return [first, back.sum(axis=0) * network[2], errors @ hidden, errors.sum(keepdims=True)]


def _train(
    inputs: np.ndarray, scores: np.ndarray, wanted: np.ndarray, counts: np.ndarray
) -> list[np.ndarray]:
    """Adam from a network that corrects nothing, averaged over the second half of its steps.

    The penalty is fixed while the evidence grows with the users, so few users keep it near zero.
    """
    random, width = np.random.default_rng(0), inputs.shape[2]
    first = random.standard_normal((width, HIDDEN), np.float32) / np.float32(width**0.5)
    network = [first, *(np.zeros(size, np.float32) for size in (HIDDEN, HIDDEN, 1))]
    means, squares, average = ([np.zeros_like(one) for one in network] for _ in range(3))
    for step in range(1, STEPS + 1):
        batch = random.integers(0, len(inputs), BATCH)
        slopes = gradients(network, inputs[batch], scores[batch], wanted[batch], counts[batch])
        for value, slope, mean, square in zip(network, slopes, means, squares, strict=True):
            slope += DECAY / len(inputs) * value
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            value -= RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        if step > STEPS // 2:
            for total, value in zip(average, network, strict=True):
                total += (value - total) / (step - STEPS // 2)
    return average
