"""The scores of a fitted `blend`: each user's candidates, with their probabilities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftcal.compute import threads
from driftcal.compute.sorting import descending_order
from driftcal.compute.sparse import from_padded
from driftcal.compute.top_k import NO_ITEM
from driftcal.models.blend.candidates import MAX_CANDIDATES
from driftcal.models.blend.features import BLOCK_USERS, FeatureBuilder
from driftcal.models.blend.ranker import Ranker
from driftcal.models.blend.scored_users import ScoredUsers
from driftcal.models.blocks import SparseScores
from driftcal.models.scoring import Scoring


class Numbering(NamedTuple):
    """How a task's numbers relate to a `FeatureBuilder`'s, which has only those with rows."""

    #: For each of the task's users and items, its number in the builder, or -1.
    user_places: np.ndarray
    item_places: np.ndarray
    #: For each of the builder's items, its number in the task.
    items: np.ndarray


@dataclass
class BlendScores(Scoring):
    """Users and items have the numbers that they have in the task."""

    builder: FeatureBuilder
    numbering: Numbering
    ranker: Ranker
    signal_names: frozenset[str]
    #: The items that must not become candidates.
    unavailable: np.ndarray | None
    #: It is used only while all items are available.
    scored_before: ScoredUsers | None = None

    gives_probabilities = True
    zero_is_neutral = True

    def __post_init__(self) -> None:
        self.item_count = len(self.numbering.item_places)
        # For a single user, a dense row is quicker than setting up the sparse one.
        self.is_sparse = len(self.numbering.user_places) > 1

    def candidates(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return users by candidates, and their probabilities. A user with no rows has none."""
        places, is_unavailable = self.numbering.user_places[users], self._is_unavailable()
        known_rows = np.flatnonzero(places >= 0)
        items = np.full((len(users), min(MAX_CANDIDATES, len(is_unavailable))), NO_ITEM, np.int32)
        probabilities = np.zeros(items.shape, np.float32)
        known_items, known_probabilities = self._scored(places[known_rows], is_unavailable)
        probabilities[known_rows] = known_probabilities
        is_listed = known_items != NO_ITEM
        items[known_rows] = np.where(is_listed, self.numbering.items[known_items], NO_ITEM)
        return items, probabilities

    def _scored(
        self, users: np.ndarray, is_unavailable: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what `candidates` does, with users and items under the builder's numbers."""
        items = np.empty((len(users), min(MAX_CANDIDATES, len(is_unavailable))), np.int32)
        probabilities = np.empty(items.shape, np.float32)
        scored_before = None if is_unavailable.any() else self.scored_before
        new_rows = np.arange(len(users))
        if scored_before:
            new_rows = new_rows[~scored_before.fill(users, items, probabilities)]

        def score_block(start: int) -> None:
            rows = new_rows[start : start + BLOCK_USERS]
            candidates = self.builder.candidates(users[rows], self.signal_names, is_unavailable)
            unsorted = self.ranker.probabilities(self.builder.examples(candidates))
            order = descending_order(unsorted, MAX_CANDIDATES)  # It speeds up finding the best.
            items[rows] = np.take_along_axis(candidates.items, order, axis=1)
            probabilities[rows] = np.take_along_axis(unsorted, order, axis=1)

        threads.for_each(score_block, range(0, len(new_rows), BLOCK_USERS))
        if scored_before:
            scored_before.add(users[new_rows], items[new_rows], probabilities[new_rows])
        return items, probabilities

    def _is_unavailable(self) -> np.ndarray:
        """Return a value for each of the builder's items."""
        is_unavailable = np.zeros(len(self.numbering.items), bool)
        if self.unavailable is not None:
            places = self.numbering.item_places[self.unavailable]
            is_unavailable[places[places >= 0]] = True
        return is_unavailable

    def score(self, users: np.ndarray) -> np.ndarray:
        items, probabilities = self.candidates(users)
        rows, places = np.nonzero(items != NO_ITEM)
        scores = np.zeros((len(users), self.item_count), np.float32)
        scores[rows, items[rows, places]] = probabilities[rows, places]
        return scores

    def sparse_scores(self, users: np.ndarray) -> SparseScores:
        items, probabilities = self.candidates(users)
        listed = from_padded(items, probabilities, items != NO_ITEM, self.item_count)
        return SparseScores(listed, np.zeros(self.item_count, np.float32))
