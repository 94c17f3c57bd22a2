"""The interface of a metric."""

from typing import TYPE_CHECKING, Any, ClassVar

from driftcal.components import Component
from driftcal.config.base import Settings
from driftcal.config.studies import Calibration

if TYPE_CHECKING:
    import numpy as np

    from driftcal.protocols.tasks.context import Context


class Metric(Component):
    """A measure of lists, which are rows of item positions, best first, padded with -1."""

    #: Its name in tables and figures. {k} stands for the length of a list.
    label: ClassVar[str] = ""
    #: Whether the label starts with a name, which keeps its capital in a sentence.
    is_eponym: ClassVar[bool] = False
    lower_is_better: ClassVar[bool] = False
    #: Whether it has `measure`, with a value for each user, or `measure_all`, with one for all.
    per_user: ClassVar[bool] = True
    #: Columns of the printed summary are sorted by this. None leaves it out.
    summary_place: ClassVar[int | None] = 2

    def unit(self, calibration: Calibration) -> str:
        """Return the unit that an axis shows after the label, if it has one."""
        return ""

    def measure(self, lists: "np.ndarray", context: "Context") -> Any:
        """Return a value for each user of the task's audience. NaN leaves a user out."""
        raise NotImplementedError

    def measure_all(self, exposure: "np.ndarray", users: int, k: int) -> float:
        """Return one value for the lists of so many users.

        `exposure` is the number of lists that hold each candidate item, in ascending order.
        """
        raise NotImplementedError


class BuiltInMetric(Metric):
    """A metric that comes before a user's own in the summary. By default it takes no settings."""

    Options: ClassVar[type[Settings]] = Settings
    summary_place: ClassVar[int | None] = 0

    @property
    def qualifier(self) -> str:
        """The words that follow the label, to tell it from the same metric at other settings."""
        return ""
