"""Whether the users who have had an item are like the one who is to get a list.

Item neighbours know nothing of an item that came after the fit. Its first few users do say whom it
suits, so each item keeps the sum of its users' embeddings, which an update only has to add to.

A user's embedding is the sum of their items' embeddings, scaled to length 1, less the mean of that
over all pairs. So the dot product of two users is above 0 if they are more alike than usual.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from driftcal.compute.sparse import row_sizes
from driftcal.protocols.tasks.request import NewRows

DIMENSIONS = 64
_POWER_ITERATIONS = 3
#: So many users are added to each item's, or the rarest items would shape the embeddings.
_EXTRA_USERS = 3
#: A shorter vector is all rounding error, and is not scaled up.
_LEAST_LENGTH = 1e-9


def fit_item_embeddings(pairs: csr_array) -> np.ndarray:
    """Return items by dimensions, from a truncated SVD of users by items.

    It is found by subspace iteration. Popular items count for less, and all users count alike.
    """
    item_weights = 1 / np.sqrt(pairs.sum(axis=0) + _EXTRA_USERS)
    user_weights = 1 / np.sqrt(pairs @ item_weights**2)
    profiles = diags_array(user_weights) @ pairs @ diags_array(item_weights)
    basis = np.random.default_rng(0).standard_normal((pairs.shape[1], DIMENSIONS))
    for _ in range(_POWER_ITERATIONS):
        basis, _ = np.linalg.qr(profiles.T @ (profiles @ basis))
    return (item_weights[:, None] * basis).astype(np.float32)


class Audiences:
    def __init__(self, pairs: csr_array, item_embeddings: np.ndarray) -> None:
        """`pairs` is the fit's users by its items."""
        self.item_embeddings = item_embeddings
        directions = self._directions(pairs)
        self._mean = np.average(directions, axis=0, weights=row_sizes(pairs)).astype(np.float32)
        #: These stay as they are until the next fit.
        self._fitted_users = directions - self._mean
        #: Items by dimensions.
        self._sums = pairs.T @ self._fitted_users

    def take_in(self, rows: NewRows, item_count: int) -> None:
        """Add each new pair's user to its item's audience. One who is not fitted adds nothing."""
        if item_count > len(self._sums):
            self._sums = np.pad(self._sums, ((0, item_count - len(self._sums)), (0, 0)))
        is_added = rows.is_new_pair & (rows.user >= 0)
        np.add.at(self._sums, rows.item[is_added], self._fitted_users[rows.user[is_added]])

    def likeness(self, pairs: csr_array, items: np.ndarray) -> np.ndarray:
        """Return users by candidates: the user's dot products with the item's users, summed.

        `pairs` and `items` have a row for each of those users.
        """
        users = self._directions(pairs) - self._mean
        # Each user has a product of their own, which rounds alike in a block of any size.
        return np.matmul(self._sums[items], users[:, :, None])[:, :, 0]

    def _directions(self, pairs: csr_array) -> np.ndarray:
        sums = pairs[:, : len(self.item_embeddings)] @ self.item_embeddings
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(_LEAST_LENGTH)
