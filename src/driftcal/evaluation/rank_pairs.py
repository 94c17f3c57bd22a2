"""Forward against backward ranks for three items, as in Dong et al.'s Figure 2."""

import numpy as np

from driftcal.models.scoring import Scorer
from driftcal.rerankers.ranks import doubled_ranks

#: Where the small, the median and the large item lie among all items by degree.
QUANTILES = (0.1, 0.5, 0.99)


def rank_pairs(scorer: Scorer) -> dict[str, np.ndarray]:
    """Return the three items' `degree`, and their `forward` and `backward` ranks for every user.

    A forward rank is the item's among the user's items, and a backward rank is the user's among the
    item's users. Both are items by users, with NaN where the user has seen the item.
    """
    training = scorer.task.training
    by_degree = np.argsort(-training.tie_rank)
    by_degree = by_degree[training.item_degree[by_degree] > 0]
    items = by_degree[(np.array(QUANTILES) * len(by_degree)).astype(int)]
    forward = np.empty((len(items), scorer.shape[0]))
    item_scores = np.empty((len(items), scorer.shape[0]))
    for block in scorer.blocks(reads_all=True):
        for row, item in enumerate(items):
            score = block.scores[:, [item]]
            wins_ties = training.tie_rank < training.tie_rank[item]
            is_ahead = (block.scores > score) | ((block.scores == score) & wins_ties)
            forward[row, block.users] = 1 + is_ahead.sum(axis=1)
            item_scores[row, block.users] = score[:, 0]
    is_seen = item_scores == -np.inf
    # A user with nothing to train on has popularity in place of scores, which is on another scale.
    item_scores[training.is_absent & ~is_seen] = 0
    return {
        "degree": training.item_degree[items],
        "forward": np.where(is_seen, np.nan, forward),
        "backward": np.where(is_seen, np.nan, doubled_ranks(item_scores) / 2),
    }
