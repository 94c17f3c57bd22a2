"""The signals that `blend` weighs. `base.py` says what a signal is, and `registry.py` lists them.

`neighbours.py` and `taste_scores.py` hold the kernels of the signal `taste`.
"""
