"""SASRec (Kang and McAuley 2018), with the softmax over all items as its loss.

A transformer reads a user's last items in time order. Its state after the last one, times the
items' embeddings, gives the logits of the next item. `sequences.py` lays out the training data,
`network.py` is the transformer, and `engine.py` trains it. `model.py` imports torch only to fit.
"""
