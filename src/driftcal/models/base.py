"""What a model says of itself, and what it must do."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from driftcal.components import Component
from driftcal.config.base import Settings
from driftcal.config.datasets import Table
from driftcal.config.windows import Cutting
from driftcal.models.scoring import Scoring, scoring_seconds
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.training import Training

_ROWS_PER_SECOND, _BYTES_PER_ROW = 1e6, 120


class Ablation(NamedTuple):
    """What a model is made to do without."""

    without: str
    #: For older rows, the windows that are kept.
    length: int | None = None


class Delivery(NamedTuple):
    """Lists that were made elsewhere, for the task's users. An unknown item leaves a gap."""

    lists: np.ndarray
    has_list: np.ndarray
    #: Of what was dropped or is in doubt.
    counts: dict[str, int]


class Model(Component, Scoring):
    Options = Settings
    #: Whether its result depends on the seed.
    stochastic: bool = False
    #: Whether its grid points gain from threads, at little cost in memory.
    threaded: ClassVar[bool] = False
    #: Whether it takes seconds on a small log, so that a cluster may bundle its jobs.
    quick: ClassVar[bool] = True
    #: The one history that it is listed under, if it takes no history from the study.
    history: ClassVar[History | None] = None
    #: What to do, besides allowing more, if it needs too much memory.
    remedy: ClassVar[str] = "shrink the catalogue with min_item_interactions under prepare"
    #: Whether the other grid points of its stack decide how long it trains.
    competes: bool = False
    #: How long an iterative model trained at its best.
    epochs: int | None = None

    @property
    def uses_gpu(self) -> bool:
        return getattr(self.options, "device", None) == "cuda"

    def fit(self, training: Training) -> None:
        raise NotImplementedError

    def memory(self, users: int, items: int) -> float:
        """Bytes that fitting needs, beyond the data itself."""
        return 0

    def job_memory(self, shape: Shape, at_once: int) -> float:
        """Bytes that a job is likely to hold: the data, so many fits, and the best so far."""
        return _BYTES_PER_ROW * shape.rows + (at_once + 0.5) * self.likely_memory(shape)

    def likely_memory(self, shape: Shape) -> float:
        """Less than `memory`, where the shape tells that a lighter way will be taken."""
        return self.memory(shape.users, shape.items)

    def seconds(self, shape: Shape) -> float:
        """For one fit and everyone's lists, on a slow core."""
        scores = 0 if self.is_sparse else shape.items
        return shape.rows / _ROWS_PER_SECOND + scoring_seconds(shape.users, scores)

    def ablations(
        self, lengths: list[int], is_thorough: bool
    ) -> Iterator[tuple[Ablation, "Model"]]:
        """Itself, fitted again without time and, if thorough, without each other thing it uses."""
        return iter(())

    def raw_tables(self) -> list[Table]:
        """The user's files that it reads."""
        return []

    def deliver(self, context: Context, cutting: Cutting, is_newest: bool) -> Delivery | None:
        """In place of `fit` and `score`, for a history that cannot be deployed."""
        raise NotImplementedError

    def stack_key(self) -> Any:
        """Grid points with the same key, other than None, are trained together by `search`."""
        return None
