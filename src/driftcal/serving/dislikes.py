"""The items that users have rated below `min_rating`, which their lists never hold."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from driftcal.datasets.ids import canonical_forms
from driftcal.serving.id_index import UNKNOWN, IdIndex


class Dislikes:
    def __init__(self, fitted: csr_array) -> None:
        #: The fitted users by the fitted items.
        self.fitted = fitted
        #: Later ones go by IDs, since a low rating alone gives its user and its item no number.
        self._later: dict[str, list[str]] = defaultdict(list)

    def add(self, user_ids: list[str], item_ids: list[str]) -> None:
        for user, item in zip(canonical_forms(user_ids), item_ids, strict=True):
            self._later[user].append(item)

    def of_users(self, users: np.ndarray, user_ids: list[str], items: IdIndex) -> csr_array | None:
        """Return these users by all items, or None if they have disliked nothing."""
        rows: list[int] = []
        columns: list[int] = []
        if self.fitted.nnz:
            places = np.flatnonzero((users != UNKNOWN) & (users < self.fitted.shape[0]))
            entries = self.fitted[users[places]].tocoo()
            rows, columns = places[entries.row].tolist(), entries.col.tolist()
        if self._later:
            for place, user in enumerate(canonical_forms(user_ids)):
                numbers = items.numbers(self._later.get(user, []))
                known = [number for number in numbers if number != UNKNOWN]
                rows += [place] * len(known)
                columns += known
        if not rows:
            return None
        entries = np.ones(len(rows)), (np.array(rows, np.int32), np.array(columns, np.int32))
        return csr_array(entries, (len(users), len(items)))
