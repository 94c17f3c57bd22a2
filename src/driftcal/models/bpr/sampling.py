"""An epoch's shuffled triples of user, positive item and negative item, drawn in Numba."""

import numpy as np

from driftcal.compute.jit import inline, kernel
from driftcal.models.bpr.common import positives
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive


class Sampler:
    """Each positive gets a uniform negative among the items that its user has not trained on."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.is_usable, self.probabilities = positives(training)
        self.count = int(self.is_usable.sum())

    def draw(self, epoch: int) -> np.ndarray:
        """Return the triples as rows of the table of embeddings, where items follow the users."""
        matrix, seed = self.training.matrix, derive(self.training.seed, "epoch", epoch)
        copies = self._copies(seed)
        triples = np.empty((self.count, 3), np.uint32)
        _draw(matrix.indptr, matrix.indices, copies, matrix.shape[1], np.uint64(seed), triples)
        return triples

    def _copies(self, seed: int) -> np.ndarray:
        """Return how often each stored entry of the matrix is a positive in the epoch."""
        if self.probabilities is None:
            return self.is_usable
        # NumPy gives what rounding leaves over to the last outcome, so it gets only usable ones.
        copies = np.zeros(len(self.is_usable), np.int64)
        random = np.random.default_rng(seed)
        copies[self.is_usable] = random.multinomial(self.count, self.probabilities)
        return copies


@inline
def _random_below(state: np.uint64, bound: int) -> tuple[np.uint64, np.uint64]:
    """Return the next state of the generator SplitMix64, and a uniform number below `bound`."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, ((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)


@kernel
def _draw(
    indptr: np.ndarray,
    indices: np.ndarray,
    copies: np.ndarray,
    items: int,
    state: np.uint64,
    triples: np.ndarray,
) -> None:
    """Fill `triples`, drawing a negative again for as long as it is one of the user's items."""
    users = len(indptr) - 1
    last_seen_by = np.full(items, -1, np.int32)
    drawn = 0
    for user in range(users):
        for entry in range(indptr[user], indptr[user + 1]):
            last_seen_by[indices[entry]] = user
        for entry in range(indptr[user], indptr[user + 1]):
            for _ in range(np.int64(copies[entry])):
                state, negative = _random_below(state, items)
                while last_seen_by[negative] == user:
                    state, negative = _random_below(state, items)
                # An inside-out Fisher-Yates shuffle: the new triple takes a random slot, and the
                # one that was there moves to the end.
                state, slot = _random_below(state, drawn + 1)
                for column in range(3):
                    triples[drawn, column] = triples[slot, column]
                triples[slot, 0] = user
                triples[slot, 1] = users + indices[entry]
                triples[slot, 2] = users + np.int64(negative)
                drawn += 1
