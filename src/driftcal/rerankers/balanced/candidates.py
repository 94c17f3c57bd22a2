"""What `balanced` chooses from: each user's best items, their probabilities, and a forecast."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from driftcal.models.blocks import Block
from driftcal.rerankers.balanced.forecast import category_forecast

#: Where scores are no probabilities, the last candidate gets this share of the top k's mean.
LAST_CANDIDATE_SHARE = 0.1
#: It stands for the category of an item that has none, or several.
NO_SOLE_CATEGORY = -1


class Candidates(NamedTuple):
    #: For each user, the number from which the jitter of their prices is hashed.
    users: np.ndarray
    #: Users by candidates, best first and padded with NO_ITEM.
    items: np.ndarray
    #: In the same shape, the probability that the user consumes the item next.
    probabilities: np.ndarray
    #: Users by categories: the distribution that a list is calibrated to.
    forecast: csr_array
    #: In the shape of `items`, the category of an item that has exactly one.
    sole_categories: np.ndarray


def top_candidates(
    block: Block, count: int, k: int, training_rows: csr_array, item_categories: csr_array
) -> Candidates:
    """Return the `count` best items of each of the block's users, and their forecasts."""
    items, scores = block.top(count)
    if block.are_probabilities:
        probabilities = _clipped_probabilities(scores)
    else:
        probabilities = _probabilities_from_scores(scores, k)
    forecast = category_forecast(items, probabilities, training_rows, item_categories)
    return Candidates(
        block.users, items, probabilities, forecast, sole_categories(items, item_categories)
    )


def concatenate(parts: Sequence[Candidates]) -> Candidates:
    return Candidates(
        users=np.concatenate([part.users for part in parts]),
        items=np.vstack([part.items for part in parts]),
        probabilities=np.vstack([part.probabilities for part in parts]),
        forecast=vstack([part.forecast for part in parts], format="csr"),
        sole_categories=np.vstack([part.sole_categories for part in parts]),
    )


def sole_categories(items: np.ndarray, item_categories: csr_array) -> np.ndarray:
    """Return each item's category, or `NO_SOLE_CATEGORY` if it has none or several."""
    first, end = item_categories.indptr.take(items), item_categories.indptr.take(items + 1)
    has_one = end - first == 1  # It is false for the padding, whose end is 0.
    categories = np.full(items.shape, NO_SOLE_CATEGORY, np.int32)
    categories[has_one] = item_categories.indices[first[has_one]]
    return categories


def _clipped_probabilities(scores: np.ndarray) -> np.ndarray:
    """Return a model's own probabilities, with none below 0 and no row's sum above 1."""
    probabilities = scores.clip(min=0)
    return probabilities / probabilities.sum(axis=1, keepdims=True).clip(min=1)


def _probabilities_from_scores(scores: np.ndarray, k: int) -> np.ndarray:
    """Return each row's scores mapped linearly to a distribution. Padding gets 0."""
    is_candidate = scores > -np.inf
    scaled = scores / 4  # So that the difference of two huge scores cannot overflow.
    last = np.where(is_candidate, scaled, np.inf).min(axis=1, keepdims=True)
    above_last = np.where(is_candidate, scaled - last, 0)
    top_mean = (above_last[:, :k] / k).sum(axis=1, keepdims=True)
    relative = np.divide(above_last, top_mean, out=np.ones_like(above_last), where=top_mean > 0)
    weights = (LAST_CANDIDATE_SHARE + (1 - LAST_CANDIDATE_SHARE) * relative) * is_candidate
    # The clip changes only the sum of a user who has no candidate.
    return weights / weights.sum(axis=1, keepdims=True).clip(min=LAST_CANDIDATE_SHARE)
