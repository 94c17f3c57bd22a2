"""A fitted recommender that can be kept, and what is shipped from it.

Start at `recommender.py`. A `Recommender` is a `setting`, a fitted model and a `served_log`, which
holds the `rows`, the `catalogue` and the `dislikes`. To make lists, it gives the model the present
rows of the users who are asked for, with `item_totals` over all users. `update_reader.py` checks
the rows of an update, and `folder.py` is the format on disk.

`whole_log.py` fits one on a dataset. For the targets `recommend` and `retrain`, `shipment.py`
records what was shipped, `archive.py` keeps each set of lists, and `scorecard.py` measures them.
"""
