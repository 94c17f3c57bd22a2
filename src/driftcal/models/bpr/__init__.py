"""BPR (Rendle et al. 2009), trained as RecBole 1.2.1 trains it.

A score is the dot product of a user's and an item's embedding. Each epoch draws triples of a user,
a positive item and a negative one, and Adam minimises −log sigmoid of the margin between the two
items' scores. All embeddings are rows of one table: first the users', and then the items'.

Start with `model.py` and `torch_engine.py`, which reads like the formula. The same algorithm comes
in Numba for the CPU, and in torch for the CPU or a GPU:

| Step                           | Numba             | torch                 |
|--------------------------------|-------------------|-----------------------|
| Draw an epoch's triples        | `sampling.py`     | `torch_sampling.py`   |
| Train one model on them        | `numba_engine.py` | `torch_engine.py`     |
| Train a stack of grid points   | `numba_stack.py`  | `torch_stack.py`      |
| Validate a stack               | As for any model  | `torch_validation.py` |
"""
