"""Recommenders, which give every user a score for every item.

Read `base.py` first for what a model is, and then `scoring.py` for how its scores become lists.
`popularity.py` is the shortest model. A new built-in one takes a file and a line in `registry.py`.
"""
