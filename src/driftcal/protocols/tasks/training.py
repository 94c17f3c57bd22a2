"""The one object that a model is fitted on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from driftcal.compute.array_cache import ArrayCache
from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.errors import DriftcalError
from driftcal.protocols.tasks.caching import Caching
from driftcal.protocols.tasks.metadata import HasMetadata, Metadata
from driftcal.protocols.tasks.past import Past

if TYPE_CHECKING:
    import polars as pl


def _no_past() -> Past:
    raise DriftcalError("the model needs a cut-off, which only protocol: forward has")


@dataclass
class Training(Caching, HasMetadata):
    """It holds none of the rows that the model is validated or tested on."""

    #: Users by candidate items: ones, or decay weights.
    matrix: csr_array
    #: The seed for all of the model's randomness.
    seed: int = 0
    #: Called with the model as it stands, it returns the validation score. None in a refit.
    validate: Callable[[Any], float] | None = None
    #: In a refit, the `epochs` attribute that the model had after tuning.
    epochs: int | None = None
    #: Microseconds since 1970 for each stored value of `matrix`, if the log has times.
    times: np.ndarray | None = None
    #: Under `forward`, `matrix` with the weights of all of a pair's rows summed.
    repeated: csr_array | None = None
    #: Under `forward`, a function that returns every row, whatever the history.
    past: Callable[[], Past] = _no_past
    metadata: Metadata | None = None
    #: Items that nobody may be offered, such as those out of stock.
    unavailable: np.ndarray | None = None
    #: For a model to keep what it can use again at the next cut-off.
    across_folds: dict[str, Any] = field(default_factory=dict, repr=False)
    #: The same on disk, for other jobs and later runs. Only a built-in model's keeps anything.
    across_jobs: ArrayCache = field(default_factory=ArrayCache, repr=False)

    @property
    def counts(self) -> csr_array:
        """Users by items: the number of rows, or the sum of their decay weights."""
        return self.matrix if self.repeated is None else self.repeated

    @property
    def smallest_count(self) -> float:
        """The lowest value in `counts`."""
        return float(self.counts.data.min())

    @cached_property
    def item_degree(self) -> np.ndarray:
        """Each item's popularity, which is the sum of its column."""
        return np.bincount(self.matrix.indices, self.matrix.data, self.matrix.shape[1])

    @cached_property
    def tie_rank(self) -> np.ndarray:
        """Each item's place by popularity, then by ID. It orders equal scores."""
        order = np.argsort(-self.item_degree, kind="stable")
        return np.argsort(order).astype(np.int32)

    @cached_property
    def is_absent(self) -> np.ndarray:
        """Which users have nothing to train on."""
        return row_sizes(self.matrix) == 0

    def user_keys(self, users: np.ndarray) -> np.ndarray:
        """Return for each of these users a number that is theirs in any request, for hashing."""
        return users

    def events(self) -> "pl.DataFrame":
        """Return the entries of `matrix` in time order, as user, item, time and weight."""
        import polars as pl

        if self.times is None:
            raise DriftcalError("the model asks for time-ordered events, but the log has no time")
        columns = {
            "user": entry_rows(self.matrix),
            "item": self.matrix.indices,
            "time": pl.Series(self.times).cast(pl.Datetime("us", "UTC")),
            "weight": self.matrix.data,
        }
        return pl.DataFrame(columns).sort("time", "user", "item")
