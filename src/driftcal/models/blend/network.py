"""A neural network with one hidden layer, which learns corrections to the linear scores."""

from typing import NamedTuple

import numpy as np

from driftcal.compute.jit import kernel
from driftcal.models.blend.linear import softmax

_HIDDEN_UNITS = 32
_STEPS, _BATCH_SIZE, _LEARNING_RATE = 200, 64, 0.01
#: The L2 penalty on the loss of all users together. It is fixed while the evidence grows with the
#: users, so a small training set keeps the corrections near zero.
_L2_PENALTY = 20.0
#: Adam's rates of decay for its two moments, and the term that keeps it from dividing by zero.
_BETA_1, _BETA_2, _EPSILON = 0.9, 0.99, 1e-8


class Batch(NamedTuple):
    """Some users' top candidates, as the network is trained on them."""

    #: Users by top candidates by standardised features.
    inputs: np.ndarray
    #: The linear scores of the top candidates, and a last column for all other candidates together.
    scores: np.ndarray
    #: The labels of the top candidates.
    labels: np.ndarray
    #: Each user's sum of labels over all their candidates.
    example_weights: np.ndarray


class Network(NamedTuple):
    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray
    #: It moves all top candidates against the others.
    output_bias: np.ndarray

    @classmethod
    def initial(cls, input_count: int, random: np.random.Generator) -> "Network":
        """Return a network that corrects nothing, since its output layer is zero."""
        noise = random.standard_normal((input_count, _HIDDEN_UNITS), np.float32)
        return cls(
            hidden_weights=noise / np.float32(input_count**0.5),
            hidden_biases=np.zeros(_HIDDEN_UNITS, np.float32),
            output_weights=np.zeros(_HIDDEN_UNITS, np.float32),
            output_bias=np.zeros(1, np.float32),
        )

    def flattened(self) -> np.ndarray:
        """Return all parameters as one vector."""
        return np.concatenate([parameter.ravel() for parameter in self])

    def with_parameters(self, vector: np.ndarray) -> "Network":
        """Return a network of the same shape, whose parameters are views of the vector."""
        ends = np.cumsum([parameter.size for parameter in self])
        pieces = zip(np.split(vector, ends[:-1]), self, strict=True)
        return Network(*(piece.reshape(parameter.shape) for piece, parameter in pieces))

    def corrections(self, inputs: np.ndarray) -> np.ndarray:
        """Return users by top candidates: what to add to each one's linear score.

        Each user has a matrix product of their own, which rounds alike in a block of any size.
        """
        return self._output(self._hidden(inputs))

    def gradients(self, batch: Batch) -> "Network":
        """Return the gradient of the users' mean cross-entropy for each of the parameters."""
        inputs = batch.inputs.reshape(-1, batch.inputs.shape[2])
        hidden = self._hidden(inputs)
        corrections = self._output(hidden).reshape(batch.labels.shape)
        scores = batch.scores.copy()
        scores[:, :-1] += corrections
        probabilities = softmax(scores).probabilities[:, :-1]

        errors = probabilities * batch.example_weights[:, None] - batch.labels
        output_errors = (errors / len(errors)).ravel()
        # The output weights are a factor of the hidden errors too, but cheaper after the sums.
        hidden_errors, error_sums = _hidden_errors(hidden, output_errors)
        return Network(
            hidden_weights=inputs.T @ hidden_errors * self.output_weights,
            hidden_biases=error_sums * self.output_weights,
            output_weights=output_errors @ hidden,
            output_bias=output_errors.sum(keepdims=True),
        )

    def _hidden(self, inputs: np.ndarray) -> np.ndarray:
        """Return the activations, where the last axis of `inputs` is the features."""
        hidden = inputs @ self.hidden_weights
        _add_biases_and_rectify(hidden.reshape(-1, hidden.shape[-1]), self.hidden_biases)
        return hidden

    def _output(self, hidden: np.ndarray) -> np.ndarray:
        return hidden @ self.output_weights + self.output_bias


# These two are compiled, because NumPy is slow on rows as short as the hidden layer.


@kernel
def _add_biases_and_rectify(hidden: np.ndarray, biases: np.ndarray) -> None:
    """Set `hidden` to `np.maximum(hidden + biases, 0)`."""
    for row in range(len(hidden)):
        for unit in range(hidden.shape[1]):
            hidden[row, unit] = max(hidden[row, unit] + biases[unit], np.float32(0))


@kernel
def _hidden_errors(hidden: np.ndarray, output_errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `(hidden > 0) * output_errors[:, None]`, and the sums of its columns."""
    errors, sums = np.empty_like(hidden), np.zeros(hidden.shape[1], hidden.dtype)
    for row in range(len(hidden)):
        output_error = output_errors[row]
        for unit in range(hidden.shape[1]):
            errors[row, unit] = np.float32(hidden[row, unit] > 0) * output_error
            sums[unit] += errors[row, unit]
    return errors, sums


def train_network(all_users: Batch) -> Network:
    """Train with Adam, and return the mean of the parameters over the second half of its steps."""
    user_count, _, input_count = all_users.inputs.shape
    random = np.random.default_rng(0)
    initial = Network.initial(input_count, random)
    parameters = initial.flattened()
    network = initial.with_parameters(parameters)  # It follows the optimiser's changes to them.
    optimiser = _Adam(parameters)
    average = np.zeros_like(parameters)
    for step in range(1, _STEPS + 1):
        users = random.integers(0, user_count, _BATCH_SIZE)
        batch = Batch(*(array.take(users, axis=0) for array in all_users))
        gradient = network.gradients(batch).flattened()
        optimiser.step(gradient + _L2_PENALTY / user_count * parameters)
        averaged_steps = step - _STEPS // 2
        if averaged_steps > 0:
            average += (parameters - average) / averaged_steps
    return initial.with_parameters(average)


class _Adam:
    """The optimiser Adam for a vector of parameters, which it changes in place."""

    def __init__(self, parameters: np.ndarray) -> None:
        self.parameters = parameters
        self.first_moment, self.second_moment = np.zeros_like(parameters), np.zeros_like(parameters)
        self.steps = 0

    def step(self, gradient: np.ndarray) -> None:
        self.steps += 1
        self.first_moment += (1 - _BETA_1) * (gradient - self.first_moment)
        self.second_moment += (1 - _BETA_2) * (gradient**2 - self.second_moment)
        update = _LEARNING_RATE * self.first_moment / (1 - _BETA_1**self.steps)
        scale = np.sqrt(self.second_moment / (1 - _BETA_2**self.steps))
        self.parameters -= update / (scale + _EPSILON)
