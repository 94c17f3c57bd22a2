"""An epoch's shuffled (user, positive, negative) triples, drawn on the CPU."""

import numpy as np

from driftcal.compute.jit import inline, kernel
from driftcal.models.bpr.common import positives
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive


class Sampler:
    """Triples are rows of the joint table, so items come after the users."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.usable, self.probability = positives(training)
        self.count = int(self.usable.sum())

    def draw(self, epoch: int) -> np.ndarray:
        matrix, seed = self.training.matrix, derive(self.training.seed, "epoch", epoch)
        copies = self.usable
        if self.probability is not None:
            # NumPy gives rounding leftovers to the last outcome, which must be a usable one.
            copies = np.zeros(len(self.usable), np.int64)
            random = np.random.default_rng(seed)
            copies[self.usable] = random.multinomial(self.count, self.probability[self.usable])
        triples = np.empty((self.count, 3), np.uint32)
        _draw(matrix.indptr, matrix.indices, copies, matrix.shape[1], np.uint64(seed), triples)
        return triples


@inline
def _below(state: np.uint64, bound: int) -> tuple[np.uint64, np.uint64]:
    """The next state of SplitMix64, and a uniform number below `bound`."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, ((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)


@kernel
def _draw(
    starts: np.ndarray,
    columns: np.ndarray,
    copies: np.ndarray,
    items: int,
    state: np.uint64,
    triples: np.ndarray,
) -> None:
    users = len(starts) - 1
    owner = np.full(items, -1, np.int32)
    drawn = 0
    for user in range(users):
        for entry in range(starts[user], starts[user + 1]):
            owner[columns[entry]] = user
        for entry in range(starts[user], starts[user + 1]):
            for _ in range(np.int64(copies[entry])):
                state, negative = _below(state, items)
                while owner[negative] == user:
                    state, negative = _below(state, items)
                # An inside-out Fisher-Yates shuffle.
                state, place = _below(state, drawn + 1)
                for part in range(3):
                    triples[drawn, part] = triples[place, part]
                triples[place, 0] = user
                triples[place, 1] = users + columns[entry]
                triples[place, 2] = users + np.int64(negative)
                drawn += 1
