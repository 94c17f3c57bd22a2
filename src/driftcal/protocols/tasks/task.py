"""A task: what to train on, what to hide, and what counts as a hit."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import row_sizes
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.training import Training


@dataclass
class BlindTask:
    """A task without its answers, which is all that is needed to make lists.

    Rows and columns are the sample's users and candidate items, in the order of their IDs.
    """

    training: Training
    #: Users by items: what a user is never recommended.
    seen: csr_array
    #: Users by items: all that each user is known to have had. It is not a `History`, and is the
    #: same whichever of those the model trains on.
    history: csr_array
    #: Each item's count in the last window before the cut-off, under `forward`.
    recent: np.ndarray | None = None
    #: The users with a row in the period before the cut-off, under `forward`.
    active: np.ndarray | None = None
    #: Under `forward`, a function that returns every row before the cut-off, of any event.
    past: Callable[[], Past] | None = None

    def blind(self) -> "BlindTask":
        """Return a task with the fields above and no others."""
        return BlindTask(**{each.name: getattr(self, each.name) for each in fields(BlindTask)})


@dataclass(kw_only=True)
class Task(BlindTask):
    """A task with its answers. Metrics get it, and models and re-rankers never do."""

    #: Users by items: what counts as a hit. Under `test_rows: all` it has further columns, one for
    #: each of `new_item_codes`, which no list can hold.
    relevant: csr_array
    #: The dataset's positions of the relevant items that are new after the cut-off.
    new_item_codes: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    #: Users by all of the dataset's items: those whose categories a list should match. Under
    #: `forward` they are what the user consumed in the predicted period. Under the other protocols
    #: they are all the user's items in the sample.
    calibration_items: csr_array
    #: The targets of calibration that are not `calibration_items`, by name, as users by candidates.
    other_targets: dict[str, csr_array] = field(default_factory=dict)
    #: The users whose lists are measured. Under `forward` these are the `users_with_relevant`,
    #: and under the other protocols all users.
    audience: np.ndarray
    #: Whether users with nothing to find count towards precision, as in Dong et al.
    precision_over_all: bool = False

    @cached_property
    def users_with_relevant(self) -> np.ndarray:
        """The users with at least one item to find."""
        return np.flatnonzero(row_sizes(self.relevant))

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to train on, or nothing to find."""
        return self.training.matrix.nnz == 0 or len(self.users_with_relevant) == 0
