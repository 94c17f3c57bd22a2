"""What re-rankers share. Each sees a block of scores once, and serves all its weights from it."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field
from scipy.sparse import csr_array

from driftcal.compute.top_k import NO_ITEM, top_k
from driftcal.config.base import Settings, Share, as_list
from driftcal.limits import MAX_RERANKER_SETTINGS
from driftcal.metrics.calibration import Calibration
from driftcal.protocols.task import Task

Sweep = (
    BeforeValidator(as_list),
    AfterValidator(lambda values: sorted(set(values))),
    Field(min_length=1, max_length=MAX_RERANKER_SETTINGS),
)
Weights = Annotated[list[Share], *Sweep]


class RerankerOptions(Settings):
    type: str | None = None
    models: Annotated[list[str], BeforeValidator(as_list)] | None = None


class Variant(NamedTuple):
    """One reported setting of a re-ranker."""

    reranker: str = "none"
    weight: float | None = None
    profile: str | None = None


@dataclass
class Context:
    task: Task
    k: int
    #: The candidate items' categories.
    categories: csr_array | None
    calibration: Calibration

    def top(self, scores: np.ndarray, k: int | None = None) -> np.ndarray:
        return top_k(scores, k or self.k, self.task.training.tie_rank)


class Reranker:
    Options: ClassVar[type[RerankerOptions]] = RerankerOptions

    def __init__(self, options: Any, context: Context) -> None:
        self.options, self.context = options, context
        shape = len(self.settings(options)), context.task.seen.shape[0], context.k
        self.lists = np.full(shape, NO_ITEM, np.int32)

    @staticmethod
    def settings(options: Any) -> list[tuple[float | None, str | None]]:
        """The (weight, profile) of each set of lists."""
        return [(weight, None) for weight in options.weight]

    def take(self, users: np.ndarray, scores: np.ndarray) -> None:
        """Receive the next block of masked scores, which must stay unchanged."""
        raise NotImplementedError

    def finish(self) -> np.ndarray:
        return self.lists


class Plain(Reranker):
    @staticmethod
    def settings(options: Any) -> list[tuple[float | None, str | None]]:
        return [(None, None)]

    def take(self, users: np.ndarray, scores: np.ndarray) -> None:
        self.lists[0, users] = self.context.top(scores)
