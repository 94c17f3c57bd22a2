"""The candidates of the users whom a fitted `blend` has scored, so that none is scored twice.

Tuning scores the evaluated users, `balanced` the active ones, and then lists are made. Later, the
same model makes older lists for another period. Many users are in several of those groups.
"""

import numpy as np

from driftcal.compute.array_cache import ArrayCache

#: No more users are added once there are so many. Their candidates then take about 50 MB.
_MOST_USERS = 20_000


class ScoredUsers:
    """Users and items are numbered as at the model's cut-off."""

    def __init__(self, user_count: int, on_disk: ArrayCache, key: object) -> None:
        """`key` tells the model from all others in `on_disk`."""
        self._on_disk, self._key = on_disk, key
        #: `users` is a vector. `items` and `probabilities` have a row for each of those users.
        self._arrays = on_disk.get(key) or {"users": np.empty(0, int)}
        self._rows = np.full(user_count, -1)
        self._rows[self._arrays["users"]] = np.arange(len(self._arrays["users"]))

    def fill(self, users: np.ndarray, items: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Fill the arrays' rows for the users who have been scored, and return which those are."""
        rows = self._rows[users]
        is_scored = rows >= 0
        if is_scored.any():
            items[is_scored] = self._arrays["items"][rows[is_scored]]
            probabilities[is_scored] = self._arrays["probabilities"][rows[is_scored]]
        return is_scored

    def add(self, users: np.ndarray, items: np.ndarray, probabilities: np.ndarray) -> None:
        count = len(self._arrays["users"])
        if len(users) == 0 or count >= _MOST_USERS:
            return
        added = {"users": users, "items": items, "probabilities": probabilities}
        for name, array in added.items():
            self._arrays[name] = np.concatenate([self._arrays[name], array]) if count else array
        self._rows[users] = count + np.arange(len(users))
        self._on_disk.put(self._key, self._arrays)
