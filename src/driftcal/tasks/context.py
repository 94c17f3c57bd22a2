"""What re-rankers and metrics know besides scores and lists."""

from dataclasses import dataclass, field

from driftcal.config.studies import Calibration
from driftcal.tasks.catalogue import Catalogue, Catalogued
from driftcal.tasks.sharing import Sharing
from driftcal.tasks.task import Task


@dataclass
class Context(Sharing, Catalogued):
    task: Task
    k: int
    catalogue: Catalogue
    calibration: Calibration = field(default_factory=Calibration)
    #: The largest cut-off that is reported.
    deepest: int = 0

    @property
    def depth(self) -> int:
        """The length of the lists that are made."""
        return max(self.k, self.deepest)

    @property
    def shape(self) -> tuple[int, int]:
        """Users, and candidate items."""
        return self.task.seen.shape
