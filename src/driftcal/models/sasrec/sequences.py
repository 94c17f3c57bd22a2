"""Each user's items in time order, laid out as rows for the network."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.errors import DriftcalError
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive


class PackedRows(NamedTuple):
    """Steps from one item to the next. Each array is rows by length.

    A row holds several users' steps, end to end. Two users with the items a b c and x y give:

        item      a b x
        position  0 1 0
        target    b c y
    """

    item: np.ndarray
    #: How many of the same user's items come before it in its row.
    position: np.ndarray
    #: The item that follows.
    target: np.ndarray
    #: How much the step counts in the loss: the target's decay weight, or 0 for padding.
    weight: np.ndarray


class Sequences:
    """All users' sequences, end to end. Items with equal times go by a seeded order."""

    def __init__(self, training: Training) -> None:
        if training.times is None:
            raise DriftcalError("sasrec needs times: give interactions a time column")
        matrix = training.matrix
        tie_breaks = np.random.default_rng(derive(training.seed, "ties")).random(matrix.nnz)
        by_user_and_time = np.lexsort((tie_breaks, training.times, entry_rows(matrix)))
        #: The vocabulary holds the items with a row. The network knows each by its index there.
        self.vocabulary, self.items = np.unique(
            matrix.indices[by_user_and_time], return_inverse=True
        )
        self.weights = matrix.data[by_user_and_time].astype(np.float32)
        #: Where each user's sequence starts in `items` and `weights`, and its length.
        self.starts, self.lengths = matrix.indptr[:-1], row_sizes(matrix)

    def packed(self, row_length: int, random: np.random.Generator) -> PackedRows:
        """Return every step once, with the users in a new order and the rows shuffled.

        Only one row is padded. The end of a row cuts a user's sequence at another place each time.
        """
        users = random.permutation(np.flatnonzero(self.lengths > 1))
        user_steps = self.lengths[users] - 1
        step = np.arange(user_steps.sum())
        step_in_user = step - np.repeat(user_steps.cumsum() - user_steps, user_steps)
        entry = np.repeat(self.starts[users], user_steps) + step_in_user

        row_order = random.permutation(math.ceil(len(step) / row_length))
        padding = len(row_order) * row_length - len(step)

        def in_rows(values: np.ndarray) -> np.ndarray:
            return np.pad(values, (0, padding)).reshape(-1, row_length)[row_order]

        return PackedRows(
            item=in_rows(self.items[entry]),
            position=in_rows(np.minimum(step_in_user, step % row_length)),
            target=in_rows(self.items[entry + 1]),
            weight=in_rows(self.weights[entry + 1]),
        )

    def last_items(self, max_length: int, at_once: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield groups of users, each with a row of up to `max_length` last items for each user.

        A group's rows are equally long, so none is padded. It holds about `at_once` items.
        """
        kept_lengths = self.lengths.clip(max=max_length)
        for length in np.unique(kept_lengths[kept_lengths > 0]):
            users_of_length = np.flatnonzero(kept_lengths == length)
            groups = math.ceil(len(users_of_length) * int(length) / max(at_once, length))
            for users in np.array_split(users_of_length, groups):
                first = self.starts[users] + self.lengths[users] - length
                yield users, self.items[first[:, None] + np.arange(length)]


def known_sequence(training: Training, user: int, vocabulary: np.ndarray) -> np.ndarray:
    """Return one user's items from the oldest on, as indices in the vocabulary, if they are in it.

    Items with equal times go by a seeded order, which depends on no other user.
    """
    assert training.times is not None
    entries = slice(training.matrix.indptr[user], training.matrix.indptr[user + 1])
    items, times = training.matrix.indices[entries], training.times[entries]
    is_known = np.isin(items, vocabulary)
    items, times = items[is_known], times[is_known]
    tie_breaks = np.random.default_rng(derive(training.seed, "ties")).random(len(items))
    return np.searchsorted(vocabulary, items[np.lexsort((tie_breaks, times))])
