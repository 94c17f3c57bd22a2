"""What re-rankers and metrics know besides scores and lists."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from driftcal.config.studies import Calibration
from driftcal.protocols.tasks.caching import Caching
from driftcal.protocols.tasks.metadata import HasMetadata, Metadata, SampleWithIds
from driftcal.protocols.tasks.task import BlindTask, Task
from driftcal.protocols.tasks.training import Training

if TYPE_CHECKING:
    import polars as pl


@dataclass
class BlindContext(Caching, HasMetadata):
    """What a re-ranker gets. Nothing in it leads to the rows that its lists are tested on."""

    task: BlindTask
    #: The length of a list.
    k: int
    metadata: Metadata
    calibration: Calibration = field(default_factory=Calibration)
    #: Lists are made at least this long, for a metric at a larger cut-off or for a chain.
    min_depth: int = 0

    @property
    def depth(self) -> int:
        """The length of the lists that are made."""
        return max(self.k, self.min_depth)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of users and of candidate items."""
        return self.task.seen.shape

    @property
    def training(self) -> Training:
        """What the model was fitted on."""
        return self.task.training

    def rows(self) -> "pl.DataFrame":
        """Return all rows before the cut-off in time order, whatever the model was fitted on.

        The columns are user, item and time. Under `forward` there is also the window, of which 1 is
        the newest, and the event if the log has one. Other protocols give the training rows.
        """
        return self.cached("rows", self._rows).clone()  # A clone shares the data, and is cheap.

    def _rows(self) -> "pl.DataFrame":
        if self.task.past is None:
            return self.training.events().drop("weight")
        return self.task.past().as_frame()

    def blind(self) -> "BlindContext":
        """Return a context without the answers, and without the values that metrics have cached."""
        return BlindContext(
            self.task.blind(), self.k, self.metadata, self.calibration, self.min_depth
        )


@dataclass(kw_only=True)
class Context(BlindContext):
    """What a metric gets: the same, with the task's answers and the whole sample."""

    task: Task = field(kw_only=False)
    with_ids: SampleWithIds
