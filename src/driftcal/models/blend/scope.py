"""What decides which signals and features `blend` has. All cut-offs of one fit share it."""

from typing import NamedTuple

import numpy as np

from driftcal.protocols.tasks.past import Past

#: At most so many kinds of event get features of their own.
MAX_EVENTS = 6


class Scope(NamedTuple):
    #: Whether an item that a user has a row on may be offered to them.
    offers_own_items: bool
    #: The kinds of event that get features of their own. With only one kind, there are none.
    events: tuple[int, ...]
    #: The interval at which the lists will be refreshed, in periods, or None if they will not be.
    interval: float | None

    @classmethod
    def of(cls, past: Past) -> "Scope":
        interval = past.refresh_microseconds
        return cls(
            offers_own_items=past.allows_repeats or not past.is_target.all(),
            events=_main_events(past),
            interval=None if interval is None else interval / past.period_microseconds,
        )


def _main_events(past: Past) -> tuple[int, ...]:
    """Return the kinds that occur. Of too many, the target's are kept, and then the commonest."""
    if past.event is None:
        return ()
    counts = np.bincount(past.event)
    present = np.flatnonzero(counts).tolist()
    if len(present) < 2:
        return ()
    present.sort(key=lambda event: (event not in (past.target or []), -counts[event]))
    return tuple(sorted(present[:MAX_EVENTS]))
