"""One re-ranker after another: the second takes the first's longer lists for the model's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftcal.compute.top_k import NO_ITEM
from driftcal.models.blocks import Block
from driftcal.models.scoring import Scorer
from driftcal.rerankers.rerankings import Reranking

#: The first's lists have this length, or the second's `candidates` if those are more.
SHORTLIST = 100


@dataclass
class ShortlistScorer(Scorer):
    """Gives the n-th item of a user's shortlist the model's n-th best score, and masks the rest.

    Scores keep their scale, so the second re-ranker's weight means what it does alone.
    """

    #: The first re-ranker's lists, as users by places.
    shortlists: np.ndarray

    def blocks(
        self, users: np.ndarray | None = None, cells: int | None = None, reads_all: bool = False
    ) -> Iterator[Block]:
        for block in Scorer(self.model, self.task).blocks(users, cells, reads_all=True):
            yield shortlist_block(block, self.shortlists[block.users])


def shortlist_length(rerankings: Sequence[Reranking], depth: int) -> int:
    """Return how long the lists must be that these settings of a second re-ranker work on."""
    counts = [reranking.settings.get("candidates") for reranking in rerankings]
    return max(SHORTLIST, depth, *(count for count in counts if isinstance(count, int)))


def shortlist_block(block: Block, shortlists: np.ndarray) -> Block:
    """Return the block that `ShortlistScorer` describes, for a shortlist for each of its users."""
    _, best_scores = block.top(shortlists.shape[1])
    return ShortlistBlock(
        users=block.users,
        tie_rank=block.tie_rank,
        zero_is_neutral=block.zero_is_neutral,
        are_probabilities=block.are_probabilities,
        items=shortlists,
        item_scores=np.where(shortlists >= 0, best_scores, -np.inf),
    )


@dataclass
class ShortlistBlock(Block):
    #: Users by places, best first.
    items: np.ndarray
    item_scores: np.ndarray

    @cached_property
    def scores(self) -> np.ndarray:
        scores = np.full((len(self.users), len(self.tie_rank)), -np.inf)
        rows, places = np.nonzero(self.items >= 0)
        scores[rows, self.items[rows, places]] = _strictly_falling(self.item_scores)[rows, places]
        return scores

    def _top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        missing = max(0, count - self.items.shape[1])
        padding = ((0, 0), (0, missing))
        return (
            np.pad(self.items[:, :count], padding, constant_values=NO_ITEM),
            np.pad(self.item_scores[:, :count], padding, constant_values=-np.inf),
        )


def _strictly_falling(scores: np.ndarray) -> np.ndarray:
    """Return the rows with their ties lowered by a hair, or they would lose the first's order."""
    scores = scores.copy()
    for place in range(1, scores.shape[1]):
        previous = scores[:, place - 1]
        just_below = previous - 1e-12 * np.abs(previous) - 1e-200  # The last term is for zeros.
        scores[:, place] = np.minimum(scores[:, place], just_below)
    return scores
