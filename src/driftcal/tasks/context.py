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

    @property
    def shape(self) -> tuple[int, int]:
        """Users, and candidate items."""
        return self.task.seen.shape
