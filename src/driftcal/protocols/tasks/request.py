"""What a fitted model is given while it serves: new rows, and the users who are to get lists.

Users and items keep the numbers that they had in the fit. Those that come later get the next ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from driftcal.protocols.tasks.training import Training

#: In `Request.users_in_fit`, a user of whom the fit has learned nothing.
NOT_FITTED = -1


class NewRows(NamedTuple):
    """The rows of one update. Each field has a value for each row, and times are microseconds."""

    user: np.ndarray
    item: np.ndarray
    time: np.ndarray
    #: Whether it is the first row of its user and item.
    is_new_pair: np.ndarray
    #: When that pair's last row was before this one came. For a new pair, it is the row's own time.
    previous_time: np.ndarray
    #: Its kind of event, if the log has an event column.
    event: np.ndarray | None = None

    def part(self, start: int, end: int) -> "NewRows":
        """Return the rows from `start` up to `end`."""
        return NewRows._make(None if values is None else values[start:end] for values in self)


@dataclass(kw_only=True)
class Request(Training):
    """The training rows of some users as they are now, after any updates.

    Its matrices have a row for each of those users alone. `item_degree`, `tie_rank` and
    `smallest_count` still describe all users.
    """

    #: Each user's row in the matrix that the model was fitted on, or `NOT_FITTED`.
    users_in_fit: np.ndarray
    #: The number of that matrix's columns.
    fitted_item_count: int
    #: Which users have had a row since the fit.
    has_later_rows: np.ndarray
    #: What `user_keys` returns for each user.
    keys: np.ndarray
    smallest_count_of_all: Callable[[], float]

    @property
    def matrix_of_fitted_items(self) -> csr_array:
        """`matrix` without the items that came after the fit."""
        if self.matrix.shape[1] == self.fitted_item_count:
            return self.matrix
        return self.matrix[:, : self.fitted_item_count]

    @property
    def smallest_count(self) -> float:
        return self.smallest_count_of_all()

    def user_keys(self, users: np.ndarray) -> np.ndarray:
        return self.keys[users]
