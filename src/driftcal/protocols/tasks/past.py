"""Every row before a cut-off, repeats included, with its exact age."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from driftcal.compute.array_cache import fingerprint

if TYPE_CHECKING:
    import polars as pl


@dataclass
class Past:
    """The first four fields have a value for each row. Rows are sorted by user, item and time."""

    user: np.ndarray
    item: np.ndarray
    #: In microseconds.
    time: np.ndarray
    #: 1 is the window before the cut-off.
    window: np.ndarray
    #: A period's length in windows.
    horizon: int
    period_microseconds: float
    #: Whether a list may hold an item that its user has had.
    allows_repeats: bool
    #: If the log has an event column, each row's kind of event as a number.
    event: np.ndarray | None = None
    #: The kinds that are to be predicted, if not all.
    target: list[int] | None = None
    #: How often the lists will be refreshed, if that is more often than once a period.
    refresh_microseconds: float | None = None
    #: What the numbers in `event` stand for.
    event_names: list[str] = field(default_factory=list)

    @property
    def is_target(self) -> np.ndarray:
        """Whether each row is of a kind that is to be predicted."""
        if self.event is None or self.target is None:
            return np.ones(len(self.user), bool)
        return np.isin(self.event, self.target)

    def rows(self, kept: np.ndarray) -> "Past":
        """Return the rows that a mask or an array of positions picks."""
        return replace(
            self,
            user=self.user[kept],
            item=self.item[kept],
            time=self.time[kept],
            window=self.window[kept],
            event=None if self.event is None else self.event[kept],
        )

    def sorted(self) -> "Past":
        """Return the rows in their proper order, for a past whose items have new numbers."""
        return self.rows(np.lexsort((self.time, self.item, self.user)))

    def earlier(self, periods: int) -> "Past":
        """Return the past as it was so many periods ago."""
        past = self.rows(self.window > periods * self.horizon)
        return replace(past, window=past.window - periods * self.horizon)

    def as_frame(self) -> "pl.DataFrame":
        """Return the rows in time order, as user, item, time, window and maybe event."""
        import polars as pl

        time = pl.Series(self.time).cast(pl.Datetime("us", "UTC"))
        frame = pl.DataFrame(
            {"user": self.user, "item": self.item, "time": time, "window": self.window}
        )
        if self.event is not None:
            # An update may bring an event that the fitted log lacked. It has the next number.
            names = pl.Series([*self.event_names, None], dtype=pl.String)
            frame = frame.with_columns(event=names.gather(self.event))
        return frame.sort("time", maintain_order=True)

    def fingerprint(self) -> str:
        """Return text that is equal for equal pasts, by which a model can cache what it fits."""
        rows = fingerprint(self.user, self.item, self.time, self.window, self.event)
        periods = self.horizon, self.period_microseconds, self.refresh_microseconds
        return repr((rows, periods, self.allows_repeats, self.target))
