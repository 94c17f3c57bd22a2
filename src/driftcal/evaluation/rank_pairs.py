"""Forward against backward ranks for three items, as in Dong et al.'s Figure 2."""

import numpy as np

from driftcal.models.scoring import Scorer
from driftcal.rerankers.ranks import doubled_ranks

#: Where the small, the median and the large item lie among all items by degree.
QUANTILES = (0.1, 0.5, 0.99)


def rank_pairs(scorer: Scorer) -> dict[str, np.ndarray]:
    """`forward` and `backward` are items by users, NaN where the user has seen the item."""
    training = scorer.task.training
    by_degree = np.argsort(-training.tie_rank)
    by_degree = by_degree[training.item_degree[by_degree] > 0]
    items = by_degree[(np.array(QUANTILES) * len(by_degree)).astype(int)]
    forward, own = np.empty((2, len(items), scorer.shape[0]))
    for block in scorer.blocks(reads_all=True):
        users, scores = block.users, block.scores
        for place, item in enumerate(items):
            score = scores[:, [item]]
            wins_ties = training.tie_rank < training.tie_rank[item]
            forward[place, users] = 1 + ((scores > score) | (scores == score) & wins_ties).sum(
                axis=1
            )
            own[place, users] = score[:, 0]
    is_seen = own == -np.inf
    own[training.is_absent & ~is_seen] = 0
    return {
        "degree": training.item_degree[items],
        "forward": np.where(is_seen, np.nan, forward),
        "backward": np.where(is_seen, np.nan, doubled_ranks(own) / 2),
    }
