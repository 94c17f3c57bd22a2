"""`balanced`: a greedy re-ranker that trades accuracy against calibration and popularity bias.

It fills each place of a user's list with the candidate that most raises the objective

    discounted mean probability − mean price − weight · KL(forecast ‖ list)

A price is an exposure penalty: the more lists hold an item, the more it costs to add it to another.
The option `spread` scales all prices, so it sets how evenly items are shown. The forecast is the
distribution over categories that the user is expected to consume next, so the option `weight` sets
how well lists are calibrated. Probabilities are in units of their mean in the users' plain lists.
Once a list is chosen, its items are put back in the model's order.

Start with `reference.py`, which is the whole algorithm in plain NumPy. The other modules compute
the same lists quickly: `candidates.py` the probabilities and the forecast, `greedy.py` the lists at
given prices, and `prices.py` the prices. `reranker.py` joins them to the pipeline.
"""
