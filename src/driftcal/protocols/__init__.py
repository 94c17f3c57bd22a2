"""How a log is split into what to train on and what to find.

- `samples` numbers the log's windows, and cuts samples from it.
- `histories` say how much of a sample's past a model is trained on.
- `tasks` holds what models, re-rankers and metrics are then given.

Time is counted back from the end of the log, in windows such as days or weeks. Window 1 is the
newest. A history's length is a number of windows. Under `forward`, a period is the stretch that is
predicted, the horizon is its number of windows, and the cut-off is the moment at which it starts.

A protocol, such as `forward`, puts these together. A new one is a class and a line in `registry`.
"""
