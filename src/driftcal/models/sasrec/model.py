"""The SASRec model, which scores in NumPy from the vectors that the trained network gives."""

from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from driftcal.components import Need, Usage
from driftcal.compute.arrays import Arrays, group_of, nested
from driftcal.compute.dots import Dots
from driftcal.compute.sparse import row_sizes
from driftcal.errors import DivergedError, TooLittleDataError
from driftcal.models.early_stopping import IterativeModel, early_stopping_sentence
from driftcal.models.fitted_scores import WithNewItems
from driftcal.models.sasrec.options import SASRecOptions
from driftcal.models.sasrec.sequences import Sequences, known_sequence
from driftcal.models.scoring import Scoring
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.request import NOT_FITTED, Request
from driftcal.protocols.tasks.training import Training

if TYPE_CHECKING:
    from driftcal.models.sasrec.engine import SequenceReader

#: For the estimates: what torch itself takes, how fast a slow core is, and what a GPU gains.
_TORCH_BYTES = 300 * 2**20
_OPERATIONS_PER_SECOND = 1e10
_GPU_SPEEDUP = 20

#: Each user's state after their last item, and the items' embeddings.
Vectors = tuple[np.ndarray, np.ndarray]


class SASRec(IterativeModel[Vectors]):
    meaning = "a neural network that predicts the next item from the order of the user's last ones"
    title = "SASRec"
    cites = ("kang2018",)
    paper_text = "The loss of {name} was a softmax over all training items."

    Options = SASRecOptions
    options: SASRecOptions

    technical_settings = ("device",)
    needs = (Need.TIMES,)
    libraries = ("torch",)
    gives_probabilities = True
    prefers_small_blocks = True
    zero_is_neutral = True

    def fit(self, training: Training) -> None:
        from driftcal.models.sasrec.engine import Engine

        sequences = Sequences(training)
        if sequences.lengths.max() < 2:
            raise TooLittleDataError("no user has two items, so there is no order to learn")
        self.vocabulary = sequences.vocabulary
        self.item_count = training.matrix.shape[1]
        engine = Engine(sequences, self.options, training.seed)
        self.run_epochs(training, lambda _: engine.train(), engine.vectors)
        if training.validate is None:  # With early stopping, the last epoch is not the one in use.
            self.network_weights = engine.network_weights()

    def set_weights(self, weights: Vectors, training: Training) -> None:
        # While the sums of squares are finite, so is every dot product.
        if not all(np.isfinite(np.vdot(vectors, vectors)) for vectors in weights):
            raise DivergedError("the network overflowed: lower learning_rate")
        self.user_states, item_embeddings = weights
        self.dot_with_items = Dots(item_embeddings)

    def score(self, users: np.ndarray) -> np.ndarray:
        probabilities = _softmax_in_place(self.dot_with_items(self.user_states[users]))
        if len(self.vocabulary) == self.item_count:
            return probabilities
        scores = np.zeros((len(users), self.item_count), np.float32)
        scores[:, self.vocabulary] = probabilities
        return scores

    def for_request(self, request: Request) -> Scoring:
        """The network reads anew the sequences that have gained or lost an item since the fit."""
        model = copy(self)
        model.user_states = self.user_states[request.users_in_fit]
        has_changed = request.has_later_rows | (request.users_in_fit == NOT_FITTED)
        has_changed |= row_sizes(request.matrix) != self.sequence_lengths[request.users_in_fit]
        for user in np.flatnonzero(has_changed).tolist():
            items = known_sequence(request, user, self.vocabulary)[-self.options.max_length :]
            model.user_states[user] = self._reader.state_after(items) if len(items) else 0
        return WithNewItems(model, request)

    @cached_property
    def _reader(self) -> "SequenceReader":
        from driftcal.models.sasrec.engine import SequenceReader

        return SequenceReader(self.network_weights, len(self.vocabulary), self.options)

    def to_arrays(self) -> Arrays:
        arrays = {"vocabulary": self.vocabulary, "user_states": self.user_states}
        return arrays | nested({"network": self.network_weights})

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        self.vocabulary, self.item_count = arrays["vocabulary"], training.matrix.shape[1]
        self.sequence_lengths = row_sizes(training.matrix)
        self.network_weights = group_of(arrays, "network")
        item_embeddings = self.network_weights["item_embedding.weight"]
        self.set_weights((arrays["user_states"], item_embeddings), training)

    def memory(self, users: int, items: int) -> float:
        options, size = self.options, self.options.embedding_size
        vectors, logits = (2 * users + 8 * items) * size, 256 * items
        floats_per_step = options.layers * (40 * size + 5 * options.heads * options.max_length)
        activations = max(options.batch_size, options.max_length) * floats_per_step
        return _TORCH_BYTES + 4.0 * (vectors + logits + activations)

    def seconds(self, shape: Shape) -> float:
        options, size = self.options, self.options.embedding_size
        in_layers = options.layers * (12 * size + 2 * options.max_length)
        operations_per_step = 6 * size * (shape.items + in_layers)
        training_seconds = shape.rows * operations_per_step / _OPERATIONS_PER_SECOND
        on_cpu = options.max_epochs * (training_seconds + super().seconds(shape))
        return on_cpu / _GPU_SPEEDUP if self.uses_gpu else on_cpu

    @classmethod
    def paper_sentences(cls, usage: Usage) -> list[str]:
        return [early_stopping_sentence(usage)]


def _softmax_in_place(logits: np.ndarray) -> np.ndarray:
    logits -= logits.max(axis=1, keepdims=True)
    probabilities = np.exp(logits, out=logits)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities
