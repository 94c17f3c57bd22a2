"""The interface of a re-ranker, and the sweep that runs it on one block of users after another."""

from collections.abc import Sequence
from inspect import getattr_static
from typing import ClassVar

import numpy as np

from driftcal.components import Component, Usage
from driftcal.compute.arrays import Arrays
from driftcal.compute.top_k import NO_ITEM
from driftcal.errors import DriftcalError
from driftcal.install import is_built_in
from driftcal.models.blocks import Block
from driftcal.models.scoring import Scorer, scoring_seconds
from driftcal.protocols.tasks.context import BlindContext

#: For estimates of time, re-ranking a user's shortlist costs as much as so many scores.
_SCORES_PER_SHORTLIST = 2000


class Reranker(Component):
    """A re-ranker with one value for each of its options. It has `rerank`, or its own `sweep`."""

    #: The panels of its figure. Hamming distance stands in for a metric that the data lack.
    shown_metrics: ClassVar[tuple[str, ...]] = ("ndcg", "miscalibration", "evenness")
    #: Whether its models get Dong et al.'s scatter of forward against backward ranks.
    shows_ranks: ClassVar[bool] = False
    #: Whether it adds nothing but item trends, so that the verdict can tell those from tastes.
    follows_trends: ClassVar[bool] = False
    #: The settings that a sentence names beside `weight`, even where they have one value.
    main_settings: ClassVar[tuple[str, ...]] = ()
    #: Whether it may read the scores of all items, and not just each user's best.
    reads_all: ClassVar[bool] = True
    #: Whether a longer list is known to start with the shorter one.
    fills_in_order: ClassVar[bool] = False

    def rerank(self, block: Block, context: BlindContext) -> np.ndarray:
        """Return `context.k` item positions for each of the block's users, padded with -1."""
        raise NotImplementedError

    def memory(self, users: int, items: int) -> float:
        """Return the bytes that all its settings need together."""
        return 0

    def seconds(self, users: int, items: int) -> float:
        """Return about how long everyone's lists take at this setting, on a slow core."""
        return scoring_seconds(users, 2 * items if self.reads_all else _SCORES_PER_SHORTLIST)

    @classmethod
    def sweep(cls, rerankers: Sequence["Reranker"], context: BlindContext) -> "Sweep":
        """Return what makes the lists of these instances of the class.

        Override it where settings share work, or where a list depends on other users.
        """
        return Sweep(rerankers, context)

    # Serving. `serving.fitted_methods` uses these.

    #: Whether `rerank` needs what its sweep has learned from all users, which `to_arrays` saves.
    learns_in_sweep: ClassVar[bool] = False
    #: Whether it reads `task.recent`. A built-in one gets that only if it says so.
    reads_recent: ClassVar[bool] = False

    @property
    def reranks_per_user(self) -> bool:
        """Whether `rerank` makes a user's list without the other users' scores."""
        overrides_sweep = getattr_static(self, "sweep") is not getattr_static(Reranker, "sweep")
        return self.learns_in_sweep or not overrides_sweep

    def to_arrays(self) -> Arrays:
        """Return what its last sweep has learned."""
        return {}

    def from_arrays(self, arrays: Arrays) -> None:
        """Take up what `to_arrays` returned."""


class Sweep:
    """Makes the lists of all settings of one re-ranker, from one pass over the scores.

    Its caller calls `prepare`, then `add_block` for each block of users, and then `finish`.
    """

    def __init__(self, rerankers: Sequence[Reranker], context: BlindContext) -> None:
        #: One for each setting.
        self.rerankers = rerankers
        self.context = context
        self.lists = np.full((len(rerankers), context.shape[0], context.k), NO_ITEM, np.int32)

    def prepare(self, scorer: Scorer) -> None:
        """Do what must come before the pass, for which some users may be scored ahead of it."""

    def add_block(self, block: Block) -> None:
        for setting, reranker in enumerate(self.rerankers):
            self.lists[setting, block.users] = checked_lists(reranker, block, self.context)

    def finish(self) -> np.ndarray:
        """Return the lists, as settings by users by k."""
        return self.lists


class Plain(Reranker):
    """No re-ranking: the model's own top k."""

    reads_all = False
    fills_in_order = True

    def rerank(self, block: Block, context: BlindContext) -> np.ndarray:
        return block.lists(context.k)


def shortlist_sentence(usage: Usage) -> str:
    """Return a paper's sentence on the shortlist of a re-ranker with the setting `candidates`."""
    sizes = usage.sizes("candidates")
    return f"{usage.name} chose from a shortlist of at most {sizes} top items for each user."


def checked_lists(reranker: Reranker, block: Block, context: BlindContext) -> np.ndarray:
    """Return what `rerank` gives, or raise an error if a user's own class gives malformed lists."""
    lists = np.asarray(reranker.rerank(block, context))
    if not is_built_in(type(reranker)):
        _check_lists(type(reranker).__name__, lists, block, context.k)
    return lists


def _check_lists(name: str, lists: np.ndarray, block: Block, k: int) -> None:
    """Refuse malformed lists. A seen or repeated item would count as a hit, and flatter them."""
    if lists.shape != (len(block.users), k) or lists.dtype.kind not in "iu":
        raise DriftcalError(
            f"{name}.rerank must return {k} item positions for each of {len(block.users)} users; "
            f"it returned {lists.dtype} in the shape {lists.shape}"
        )
    has_unknown_item = lists.min() < NO_ITEM or lists.max() >= block.scores.shape[1]
    if has_unknown_item or _has_gap(lists) or _has_repeat(lists) or _has_hidden_item(lists, block):
        raise DriftcalError(
            f"{name}.rerank returned an unknown, hidden or repeated item, or a gap in a list"
        )


def _has_gap(lists: np.ndarray) -> bool:
    return bool(((lists[:, :-1] < 0) & (lists[:, 1:] >= 0)).any())


def _has_repeat(lists: np.ndarray) -> bool:
    ordered = np.sort(lists, axis=1)
    return bool(((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any())


def _has_hidden_item(lists: np.ndarray, block: Block) -> bool:
    scores = np.take_along_axis(block.scores, lists, axis=1)
    return bool((scores[lists >= 0] == -np.inf).any())
