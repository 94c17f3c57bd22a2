"""Re-rankers, which turn a model's scores into lists.

Three classes are easy to mix up:

- A `Reranker` is a method with one value for each of its options, such as TWRA at weight 0.3.
- A `Sweep` makes the lists of several `Reranker`s of one class, in one pass over the scores.
- A `Reranking` is a `Reranker` with its place in a study: its label, and its key in the tables.

`lists.py` is the way in. A new re-ranker takes one file, and a line in `registry.py`.
"""
