"""Re-rankers, which turn a model's scores into lists.

Four classes describe them:

- A `Reranker` is a method with one value for each of its options, such as TWRA at weight 0.3.
- A `Sweep` makes the lists of several `Reranker`s of one class, in one pass over the scores.
- A `Reranking` is a `Reranker` with its place in a study: its label, options and chain.
- A `RerankerKey` is the key under which the tables list a `Reranking`.

`lists.py` is the way in. A new re-ranker takes one file, and a line in `registry.py`.
"""
