"""Scores boosted by how much each item was consumed in the last window."""

from typing import Annotated

import numpy as np
from pydantic import Field

from driftcal.components import Need
from driftcal.config.base import Number, Settings
from driftcal.models.blocks import Block
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.base import Reranker

# Scores that are read as logarithms are stretched to span at least this many nats.
_LEAST_SPAN = 10


class Trending(Reranker):
    meaning = "a re-ranker that lifts what is popular right now"
    title = "Trending"
    paper_text = (
        "{name} multiplies each score by the item's number of users in the last window before the "
        "predicted period, raised to the weight."
    )

    class Options(Settings):
        weight: Annotated[Number, Field(ge=0, le=10)] = 1.0

    needs = (Need.CUTOFF,)
    follows_trends = True
    reads_all = False

    def rerank(self, block: Block, context: BlindContext) -> np.ndarray:
        boost = np.asarray(context.task.recent, np.float64) ** self.options.weight
        # A power of two changes no order, and with a boost below 1 nothing overflows.
        boost = np.ldexp(boost, -np.frexp(boost.max())[1])
        if not block.zero_is_neutral:
            block = block.with_scores(_positive(block.scores, context.k))
        return block.boosted(boost).lists(context.k)


def _positive(scores: np.ndarray, k: int) -> np.ndarray:
    """Where clipping at zero would leave a user too few items, read the scores as logarithms."""
    is_open = scores > -np.inf
    rows = ((scores > 0).sum(axis=1) < k) & (is_open & (scores < 0)).any(axis=1)
    halves = scores[rows].astype(np.float64) / 2  # The gap between two halves cannot overflow.
    gaps = np.where(is_open[rows], halves.max(axis=1, keepdims=True) - halves, 0)
    unit = (gaps.max(axis=1, keepdims=True) / _LEAST_SPAN).clip(1e-300, 0.5)
    nats = gaps.clip(max=8e307) / unit
    # Past 500 nats the fall slows, so that no two items meet at zero.
    nats = np.minimum(nats, 500) + np.log1p((nats - 500).clip(0)) / 10
    positive = scores.astype(np.float64)
    positive[rows] = np.where(is_open[rows], np.exp(-nats), -np.inf)
    return positive
