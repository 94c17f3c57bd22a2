"""Lists as arrays, and the fallback list for users who have no rows."""

from typing import NamedTuple

import numpy as np

from driftcal.compute.top_k import NO_ITEM, top_k
from driftcal.serving.id_index import UNKNOWN
from driftcal.serving.served_log import ServedLog


class ScoredLists(NamedTuple):
    """Both are users by places. A short list is padded with `NO_ITEM`."""

    items: np.ndarray
    scores: np.ndarray

    @classmethod
    def empty(cls, users: int, k: int) -> "ScoredLists":
        return cls(np.full((users, k), NO_ITEM, np.int32), np.zeros((users, k)))

    def fill(self, rows: np.ndarray, lists: "ScoredLists") -> None:
        """Put these lists in those rows, cut to the length that there is room for."""
        k = self.items.shape[1]
        self.items[rows], self.scores[rows] = lists.items[:, :k], lists.scores[:, :k]


def fallback_lists(
    log: ServedLog, user_ids: list[str], k: int, unavailable: np.ndarray
) -> ScoredLists:
    """Return for each stranger the items with most users in the last period, and those counts."""
    recent_users, tie_rank = log.totals.recent_users(log.setting.horizon), log.totals.tie_rank
    scores = recent_users.astype(np.float64)[np.newaxis]
    scores[:, unavailable] = -np.inf
    items = np.repeat(top_k(scores, k, tie_rank), len(user_ids), axis=0)

    # A user whose only ratings are low has no rows, but has dislikes.
    strangers = np.full(len(user_ids), UNKNOWN)
    disliked = log.dislikes.of_users(strangers, user_ids, log.catalogue.index)
    if disliked is not None:
        for row in np.unique(disliked.nonzero()[0]):
            items[row] = top_k(np.where(disliked[[row]].toarray(), -np.inf, scores), k, tie_rank)
    return ScoredLists(items, recent_users[items].astype(np.float64))
