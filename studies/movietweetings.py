"""The own methods of movietweetings.yaml: a re-ranker that varies genres, and a metric of that."""

from typing import Any

import numpy as np

import driftcal


def likeness(items: np.ndarray, context: Any) -> np.ndarray:
    """For each row of items, the cosine between the genres of every two of them."""
    genres = context.item_categories.toarray().astype(np.float32)
    genres /= np.linalg.norm(genres, axis=1, keepdims=True).clip(1e-9)
    return genres[items] @ genres[items].transpose(0, 2, 1)


class MMR(driftcal.Reranker):
    """Maximal marginal relevance, for all of a block's users at once."""

    bibtex = """@inproceedings{carbonell1998,
  author = {Carbonell, Jaime and Goldstein, Jade},
  title = {The Use of {MMR}, Diversity-based Reranking for Reordering Documents and Producing
           Summaries},
  booktitle = {Proceedings of the 21st International ACM SIGIR Conference},
  year = {1998}
}"""

    def __init__(self, weight: float = 0.5, candidates: int = 50) -> None:
        self.weight, self.candidates = weight, candidates

    def rerank(self, block: Any, context: Any) -> np.ndarray:
        items, scores = block.top(max(self.candidates, context.k))
        scores = np.where(items >= 0, scores, 0)
        relevance = scores / np.abs(scores).max(axis=1, keepdims=True).clip(1e-12)
        gain = np.where(items >= 0, (1 - self.weight) * relevance, -np.inf)
        alike, closest, user = likeness(items, context), np.zeros(gain.shape), np.arange(len(items))
        lists = np.empty((len(items), context.k), int)
        for place in range(context.k):
            best = (gain - self.weight * closest).argmax(axis=1)
            lists[:, place] = np.where(gain[user, best] > -np.inf, items[user, best], -1)
            gain[user, best], closest = -np.inf, np.maximum(closest, alike[user, best])
        return lists


class Diversity(driftcal.Metric):
    """One less the mean likeness of two items of a list."""

    label = "Diversity"

    def measure(self, lists: np.ndarray, context: Any) -> np.ndarray:
        is_pair = np.triu((lists >= 0)[:, :, None] & (lists >= 0)[:, None, :], 1)
        pairs = is_pair.sum(axis=(1, 2))
        alike = (likeness(lists, context) * is_pair).sum(axis=(1, 2), dtype=float)
        return 1 - alike / np.where(pairs > 0, pairs, np.nan)
