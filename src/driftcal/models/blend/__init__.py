"""`blend`: a learned mix of item trends, tastes and repeat consumption, at several half-lives.

It is a two-stage recommender. To score a user at a cut-off, from the rows before it:

1. Aggregate the rows by item (`population.py`) and by user and item (`aggregates.py`), and build
   each signal from those (`signals/`). A signal is one kind of evidence: trend, taste, repeats.
2. Let the signals choose 300 candidates for the user (`candidates.py`): up to 100 of the user's own
   items if those may be offered, up to 150 by taste, and the rest by what is popular now.
3. Let each signal describe every candidate by a few named features (`features.py`).
4. Turn the features into each candidate's probability of being consumed next (`ranker.py`): a
   softmax that is linear in the features (`linear.py`), with a small neural network that corrects
   the scores of the best candidates (`network.py`).

To fit the ranker, move the cut-off back by one, two and three periods (`cutoff.py`), and take
steps 1 to 3 at each. What users consumed in the period after each of those cut-offs gives the
labels (`training_set.py`). So the ranker learns which signals, and which half-lives, have lately
predicted the next period on this log.

Two more signals are there only in some studies (`scope.py`). With kinds of event, `events` has
trends and repeats for each kind, and the labels are mainly the target's (`labels.py`). For lists
that are refreshed, `fresh` has finer times and the items' `audiences.py`, and the labels come from
each interval of those three periods (`intervals.py`).

A saved recommender takes in new rows without fitting (`served.py`). That changes the population,
and the aggregates of the users who have those rows. The ranker stays, and so does what each signal
has learned, such as item neighbours.

A study keeps on disk what the signals and the ranker learn at a cut-off, and some users' scores
(`scored_users.py`). Other jobs, and next week's run, find them by the cut-off's rows.

`model.py` has the model itself, and its ablations: the fits without one signal, without time or
without older rows that `signals.csv` reports. To add a signal, start at `signals/base.py`.

A period is the time that the model predicts, and all ages and half-lives are in periods. The
constants were chosen on older periods of public logs, and are the same for every log.
docs/methods.md has the formulas.
"""
