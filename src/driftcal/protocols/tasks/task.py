"""A task: what to train on, what to hide, and what counts as a hit."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.sparse import row_sizes
from driftcal.protocols.tasks.training import Training


@dataclass
class BlindTask:
    """A task without its answers, which is all that is needed to make lists.

    Rows and columns are the sample's users and candidate items, in the order of their IDs.
    """

    training: Training
    #: Items that are never recommended to a user.
    seen: csr_array
    #: Users by items: all that is known of each user, however little of it is trained on.
    history: csr_array
    #: Each item's count in the last window before the cut-off, under `forward`.
    recent: np.ndarray | None = None
    #: The users with a row in the period before the cut-off, under `forward`.
    active: np.ndarray | None = None

    def blind(self) -> "BlindTask":
        """A task with the fields above and no others."""
        return BlindTask(**{field.name: getattr(self, field.name) for field in fields(BlindTask)})


@dataclass(kw_only=True)
class Task(BlindTask):
    """A task with its answers. Metrics get it, and models and re-rankers never do."""

    #: Items that count as hits.
    relevant: csr_array
    #: What a list should be calibrated to. Its columns are the dataset's items, candidates or not.
    consumed: csr_array
    #: Users over whom miscalibration and the metrics of popularity bias are taken.
    audience: np.ndarray
    #: Whether users with nothing to find count towards precision, as in Dong et al.
    precision_over_all: bool = False

    @cached_property
    def tested(self) -> np.ndarray:
        """Users with at least one item to find."""
        return np.flatnonzero(row_sizes(self.relevant))

    @property
    def is_empty(self) -> bool:
        return self.training.matrix.nnz == 0 or len(self.tested) == 0
