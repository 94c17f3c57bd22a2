"""The ranker: a linear softmax over each user's candidates, with a network's corrections."""

from dataclasses import dataclass

import numpy as np

from driftcal.compute.arrays import Arrays, group_of, nested
from driftcal.compute.jit import kernel
from driftcal.compute.sorting import descending_order
from driftcal.models.blend.features import Examples
from driftcal.models.blend.linear import NO_SCORE, RIDGE, NewtonSolver, linear_scores, softmax
from driftcal.models.blend.network import Batch, Network, train_network
from driftcal.models.blend.training_set import TrainingSet

#: The network corrects only so many of a user's candidates: those with the best linear scores.
_TOP_CANDIDATES = 64
#: It is added to each input's standard deviation, since an input may be constant.
_SCALE_OFFSET = np.float32(0.05)


@dataclass
class Ranker:
    #: The linear model's weight of each feature.
    weights: np.ndarray
    #: The network's inputs are standardised by these.
    input_mean: np.ndarray
    input_scale: np.ndarray
    network: Network

    @classmethod
    def fit(cls, training_set: TrainingSet, ridge: float = RIDGE) -> "Ranker":
        """Fit the linear model, and then the network to what that gets wrong."""
        examples, labels = training_set
        weights = NewtonSolver(training_set, ridge).solve()
        scores = linear_scores(examples, weights)
        top = _top_places(scores)
        inputs = _network_inputs(examples, top)
        mean, scale = inputs.mean(axis=(0, 1)), inputs.std(axis=(0, 1)) + _SCALE_OFFSET
        inputs -= mean
        inputs /= scale
        all_users = Batch(
            inputs=inputs,
            scores=_top_scores_and_rest(scores, top),
            labels=np.take_along_axis(labels, top, axis=1),
            example_weights=labels.sum(axis=1),
        )
        return cls(weights, mean, scale, train_network(all_users))

    def to_arrays(self) -> Arrays:
        scaling = {"input_mean": self.input_mean, "input_scale": self.input_scale}
        return {"weights": self.weights} | scaling | nested({"network": self.network._asdict()})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Ranker":
        network = Network(**group_of(arrays, "network"))
        return cls(arrays["weights"], arrays["input_mean"], arrays["input_scale"], network)

    def probabilities(self, examples: Examples) -> np.ndarray:
        """Return users by candidates: the probability that each is what the user consumes next."""
        scores = linear_scores(examples, self.weights)
        top = _top_places(scores)
        inputs = (_network_inputs(examples, top) - self.input_mean) / self.input_scale
        corrected = np.take_along_axis(scores, top, axis=1) + self.network.corrections(inputs)
        np.put_along_axis(scores, top, corrected, axis=1)
        return softmax(scores).probabilities


def _top_places(scores: np.ndarray) -> np.ndarray:
    """Return where each user's top candidates are on their list."""
    return descending_order(scores, _TOP_CANDIDATES)


@kernel
def _network_inputs(examples: Examples, top: np.ndarray) -> np.ndarray:
    """Return users by top candidates by features: the candidate's, and then the user's."""
    features, user_features = examples.features, examples.user_features
    user_count, own_count, _ = features.shape
    inputs = np.empty((user_count, top.shape[1], own_count + user_features.shape[1]), np.float32)
    for user in range(user_count):
        for rank in range(top.shape[1]):
            place = np.uint32(top[user, rank])
            for feature in range(own_count):
                inputs[user, rank, feature] = features[user, feature, place]
            for feature in range(user_features.shape[1]):
                inputs[user, rank, own_count + feature] = user_features[user, feature]
    return inputs


def _top_scores_and_rest(scores: np.ndarray, top: np.ndarray) -> np.ndarray:
    """Return the top candidates' scores, and one more that stands for all others in a softmax."""
    rest = scores.copy()
    np.put_along_axis(rest, top, NO_SCORE, axis=1)
    return np.column_stack([np.take_along_axis(scores, top, axis=1), softmax(rest).log_sum_exp])
