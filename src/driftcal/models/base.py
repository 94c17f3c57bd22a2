"""What a model is given, and what it must do."""

from typing import Any, ClassVar, Protocol

import numpy as np

from driftcal.config.base import Settings
from driftcal.protocols.training import Training


class Model(Protocol):
    def fit(self, training: Training) -> Any: ...

    def score(self, users: np.ndarray) -> np.ndarray:
        """One row of item scores for each of `users`, higher for better."""
        ...


class BuiltIn:
    """A model of driftcal's own. Its `score` returns a fresh array that the caller may change."""

    Options: ClassVar[type[Settings]] = Settings
    #: Whether its result depends on the seed.
    stochastic: ClassVar[bool] = False
    #: Whether it scores fastest in blocks that fit the CPU's cache.
    small_blocks: ClassVar[bool] = False
    #: Whether its grid points gain from threads, at little cost in memory.
    threaded: ClassVar[bool] = False

    def __init__(self, options: Any) -> None:
        self.options = options

    def memory(self, users: int, items: int) -> float:
        """Bytes that fitting needs, beyond the data itself."""
        return 0
