"""How a log is split into what to train on and what to find.

- `samples` numbers the log's windows, and cuts samples from it.
- `histories` say how much of a sample's past a model is trained on.
- `tasks` holds what models, re-rankers and metrics are then given.

A protocol, such as `forward`, puts these together. A new one is a class and a line in `registry`.
"""
