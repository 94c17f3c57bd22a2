"""What a signal says of itself, and what it must do."""

import numpy as np

from driftcal.compute.arrays import Arrays
from driftcal.models.blend.aggregates import Aggregates
from driftcal.models.blend.candidates import Candidates
from driftcal.models.blend.scope import Scope

#: The values of each feature, by its name.
Features = dict[str, np.ndarray]


class Signal:
    """One kind of evidence for what a user will consume next.

    A signal needs a `name`, `__init__` and `features`, and a line in `registry.py`. The ranker then
    learns the weights of its features, and `signals.csv` shows what is lost without it.
    """

    #: Its name in the column `without` of `signals.csv`.
    name: str
    #: A weight of 0 or more for each item, the same for all users. The places of a list that no
    #: signal fills go to the items with the highest product of these weights.
    prior: np.ndarray | None = None

    @classmethod
    def learn(cls, aggregates: Aggregates) -> Arrays:
        """Return what takes the rows of all users to compute, such as item neighbours.

        It is saved with the model, and stays as it is when new rows are taken in.
        """
        return {}

    def __init__(self, aggregates: Aggregates, learned: Arrays) -> None:
        """Prepare the features of the users in `aggregates`, who may be only a few.

        It may have more items than `learn` saw. Keep only the arrays that are needed, and not
        `aggregates`: that may hold the whole log, and the signals of several cut-offs stay in
        memory.
        """

    @classmethod
    def applies_to(cls, scope: Scope) -> bool:
        """Return whether the signal has a meaning in this study."""
        return True

    def add_candidates(self, candidates: Candidates) -> None:
        """Put the items that the signal favours on the users' lists, with `candidates.add`."""

    def features(self, candidates: Candidates) -> Features:
        """Return the features of the candidates, each with the shape of `candidates.items`."""
        raise NotImplementedError

    def user_features(self, users: np.ndarray) -> Features:
        """Return the features that have one value for each user.

        These favour no candidate, so only the network can use them. An ablation leaves them in.
        """
        return {}
