"""Users' items in time order, as rows for a network."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.errors import DriftcalError
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive


class Rows(NamedTuple):
    """Each is rows by length. A row holds runs of several users' items, end to end."""

    item: np.ndarray
    #: The item's place in its run.
    position: np.ndarray
    #: The item that follows, and how much that step counts. Padding counts for nothing.
    target: np.ndarray
    weight: np.ndarray


class Sequences:
    """Items are numbered among those that have a row, and equal times go by a seeded order."""

    def __init__(self, training: Training) -> None:
        if training.times is None:
            raise DriftcalError("sasrec needs times: give interactions a time column")
        matrix, random = training.matrix, np.random.default_rng(derive(training.seed, "ties"))
        order = np.lexsort((random.random(matrix.nnz), training.times, entry_rows(matrix)))
        self.known, self.item = np.unique(matrix.indices[order], return_inverse=True)
        self.weight = matrix.data[order].astype(np.float32)
        self.starts, self.sizes = matrix.indptr[:-1], row_sizes(matrix)

    def packed(self, length: int, random: np.random.Generator) -> Rows:
        """Every step from one item to the next, once, with the users in a new order.

        Only the last row is padded. A row's end cuts a user's run at another place each time.
        """
        users = random.permutation(np.flatnonzero(self.sizes > 1))
        steps = self.sizes[users] - 1
        place = np.arange(steps.sum())
        within = place - np.repeat(steps.cumsum() - steps, steps)
        source = np.repeat(self.starts[users], steps) + within
        position = np.minimum(within, place % length)
        columns = self.item[source], position, self.item[source + 1], self.weight[source + 1]
        padding, order = -len(place) % length, random.permutation(-(-len(place) // length))
        return Rows(*(np.pad(one, (0, padding)).reshape(-1, length)[order] for one in columns))

    def newest(self, length: int, most: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Users whose last items are equally many, and those items: about `most` at a time."""
        kept = self.sizes.clip(max=length)
        for size in np.unique(kept[kept > 0]):
            alike = np.flatnonzero(kept == size)
            for users in np.array_split(alike, -(-len(alike) * size // max(most, size))):
                first = self.starts[users] + self.sizes[users] - size
                yield users, self.item[first[:, None] + np.arange(size)]
