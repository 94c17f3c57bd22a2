"""What a model says of itself, and what it must do."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

from driftcal.components import Component
from driftcal.config.base import Settings
from driftcal.models.scoring import Scoring, scoring_seconds
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.training import Training

_ROWS_PER_SECOND, _BYTES_PER_ROW = 1e6, 120


class Ablation(NamedTuple):
    """What a model is made to do without."""

    without: str
    #: For older rows, the windows that are kept.
    length: int | None = None


class Model(Component, Scoring):
    """The base class of the built-in models, which a user's model may have too.

    A model needs only `fit` and `score`. The other members have defaults that are safe for any
    model.
    """

    Options = Settings
    zero_is_neutral: ClassVar[bool] = False
    #: Whether its result depends on the seed.
    stochastic: bool = True
    #: Whether its grid points gain from threads, at little cost in memory.
    threaded: ClassVar[bool] = False
    #: Whether it takes seconds on a small log, so that a cluster may bundle its jobs.
    quick: ClassVar[bool] = False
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

    def stack_key(self) -> Any:
        """Grid points with the same key, other than None, are trained together by `search`."""
        return None
