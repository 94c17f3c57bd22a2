"""What a re-ranker says of itself, and what it must do."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from driftcal.components import Component, Usage
from driftcal.compute.top_k import NO_ITEM
from driftcal.errors import DriftcalError
from driftcal.models.blocks import Block
from driftcal.models.scoring import Scorer, scoring_seconds
from driftcal.protocols.tasks.context import BlindContext


class Reranker(Component):
    """One setting of a re-ranker."""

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
        """`context.k` item positions for each of the block's users, padded with -1."""
        raise NotImplementedError

    def memory(self, users: int, items: int) -> float:
        """Bytes that all its settings need together."""
        return 0

    def seconds(self, users: int, items: int) -> float:
        """For everyone's lists at this setting, on a slow core."""
        return scoring_seconds(users, 2 * items if self.reads_all else 2000)

    @classmethod
    def sweep(cls, variants: Sequence[Any], context: BlindContext) -> "Sweep":
        """Override it where settings share work, or where a list depends on other users."""
        return Sweep(variants, context)


class Sweep:
    """All settings of one re-ranker, served from one pass over the scores."""

    def __init__(self, variants: Sequence[Any], context: BlindContext) -> None:
        self.variants, self.context = variants, context
        self.lists = np.full((len(variants), context.shape[0], context.k), NO_ITEM, np.int32)

    def prepare(self, scorer: Scorer) -> None:
        """Before the pass, with the chance to score some users ahead of it."""

    @property
    def prices(self) -> list[np.ndarray | None]:
        """For each setting, what it charges for each item, if it does."""
        return [None] * len(self.variants)

    def take(self, block: Block) -> None:
        for lists, variant in zip(self.lists, self.variants, strict=True):
            chosen = np.asarray(variant.rerank(block, self.context))
            if type(variant).__module__.partition(".")[0] != "driftcal":
                _check(type(variant).__name__, chosen, block, self.context.k)
            lists[block.users] = chosen

    def finish(self) -> np.ndarray:
        """Settings by users by k."""
        return self.lists


class Plain(Reranker):
    reads_all = False
    fills_in_order = True

    def rerank(self, block: Block, context: BlindContext) -> np.ndarray:
        return block.lists(context.k)


def shortlist_sentence(usage: Usage) -> str:
    """For a paper, the shortlist of a re-ranker that has the setting `candidates`."""
    sizes = usage.sizes("candidates")
    return f"{usage.name} chose from a shortlist of at most {sizes} top items for each user."


def _check(name: str, lists: np.ndarray, block: Block, k: int) -> None:
    """A seen or repeated item would count as a hit, and flatter the re-ranker."""
    if lists.shape != (len(block.users), k) or lists.dtype.kind not in "iu":
        raise DriftcalError(
            f"{name}.rerank must return {k} item positions for each of {len(block.users)} users; "
            f"it returned {lists.dtype} in the shape {lists.shape}"
        )
    ordered = np.sort(lists, axis=1)
    if (
        lists.min() < NO_ITEM
        or lists.max() >= block.scores.shape[1]
        or ((lists[:, :-1] < 0) & (lists[:, 1:] >= 0)).any()
        or ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any()
        or (np.take_along_axis(block.scores, lists, axis=1)[lists >= 0] == -np.inf).any()
    ):
        raise DriftcalError(
            f"{name}.rerank returned an unknown, hidden or repeated item, or a gap in a list"
        )
