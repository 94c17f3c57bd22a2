"""What a model says of itself, and what it must do."""

from typing import Any, ClassVar

from driftcal.components import Component
from driftcal.config.base import Settings
from driftcal.tasks.scoring import Scoring
from driftcal.tasks.training import Training

_SCORES_PER_SECOND = 2e7


class Model(Component, Scoring):
    Options = Settings
    #: Whether its result depends on the seed.
    stochastic: bool = False
    #: Whether its grid points gain from threads, at little cost in memory.
    threaded: ClassVar[bool] = False
    #: Whether it takes seconds on a small log, so that a cluster may bundle its jobs.
    quick: ClassVar[bool] = True
    #: How long an iterative model trained at its best.
    epochs: int | None = None

    def fit(self, training: Training) -> None:
        raise NotImplementedError

    def memory(self, users: int, items: int) -> float:
        """Bytes that fitting needs, beyond the data itself."""
        return 0

    def seconds(self, users: int, items: int, rows: int) -> float:
        """For one fit and everyone's lists, on a slow core."""
        return users * items / _SCORES_PER_SECOND

    def stack_key(self) -> Any:
        """Grid points with the same key, other than None, are trained together by `search`."""
        return None
