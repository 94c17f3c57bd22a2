"""What methods are given, whatever the protocol.

A model gets a `Training`, a re-ranker a `BlindContext`, and a metric a `Context`. Only the last of
these leads to the rows that the lists are tested on.
"""
