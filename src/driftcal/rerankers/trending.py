"""Scores boosted by how much each item was consumed in the last window."""

from typing import Annotated

import numpy as np
from pydantic import Field

from driftcal.components import Need
from driftcal.config.base import Number, Settings
from driftcal.models.blocks import Block
from driftcal.protocols.tasks.context import BlindContext
from driftcal.rerankers.base import Reranker

#: Scores that are read as logarithms are stretched to span at least this many nats.
_MIN_SPAN_NATS = 10
#: Further below a user's best score the fall slows, so that no two items underflow to zero.
_MAX_EXACT_NATS = 500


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
    reads_recent = True

    def rerank(self, block: Block, context: BlindContext) -> np.ndarray:
        boost = np.asarray(context.task.recent, np.float64) ** self.options.weight
        # Dividing by a power of two changes no order, and with boosts below 1 nothing overflows.
        _, exponent = np.frexp(boost.max())
        boost = np.ldexp(boost, -exponent)
        if not block.zero_is_neutral:
            block = block.with_scores(_clippable(block.scores, context.k))
        return block.boosted(boost).lists(context.k)


def _clippable(scores: np.ndarray, k: int) -> np.ndarray:
    """Return scores that can be clipped at zero, as a boost does.

    Where clipping would leave a user too few items, their scores are read as logarithms.
    """
    has_few_positive = (scores > 0).sum(axis=1) < k
    has_negative = ((scores > -np.inf) & (scores < 0)).any(axis=1)
    rows = has_few_positive & has_negative
    clippable = scores.astype(np.float64)
    clippable[rows] = _exponentiated(clippable[rows])
    return clippable


def _exponentiated(scores: np.ndarray) -> np.ndarray:
    """Return exp(score − the row's best score), in the scores' order however large they are."""
    is_hidden = scores == -np.inf
    halves = scores / 2  # So that the difference of two huge scores cannot overflow.
    half_gaps = np.where(is_hidden, 0, halves.max(axis=1, keepdims=True) - halves)
    # Dividing by 0.5 undoes the halving, and dividing by less stretches a narrow row.
    divisor = (half_gaps.max(axis=1, keepdims=True) / _MIN_SPAN_NATS).clip(1e-300, 0.5)
    nats = half_gaps.clip(max=8e307) / divisor  # Twice the limit is still a float.
    excess = (nats - _MAX_EXACT_NATS).clip(min=0)
    nats = np.minimum(nats, _MAX_EXACT_NATS) + np.log1p(excess) / 10
    return np.where(is_hidden, -np.inf, np.exp(-nats))
