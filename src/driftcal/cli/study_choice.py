"""What `init` decides for a forward study apart from its windows: target, repeats and refresh."""

from dataclasses import dataclass

import polars as pl

from driftcal.cli import event_choice
from driftcal.cli.log_settings import LogColumns, comma_separated
from driftcal.cli.window_choice import ForwardWindows
from driftcal.config.events import as_event_names, event_codes
from driftcal.config.windows import Size
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect, row_count
from driftcal.errors import DriftcalError
from driftcal.protocols.samples import windows
from driftcal.protocols.samples.cutting import is_target
from driftcal.protocols.samples.resolution import smallest_step

#: From this share of returning users' rows on new items on, lists are worth refreshing.
SHARE_WORTH_REFRESHING = 0.15
#: The share is taken over so many of the newest periods.
_RECENT_PERIODS = 2
#: The intervals to choose from, longest first. The three shortest are taken that make at most so
#: many refreshes in a period.
_INTERVALS = ("1mo", "1w", "1d", "6h", "1h", "15m")
_MOST_INTERVALS, _MOST_REFRESHES = 3, 200


@dataclass
class Target:
    """The rows that the study is to predict."""

    #: The log's kinds of event, and those to predict, or None for all.
    all_events: list[str]
    events: list[str] | None
    #: The share of the rows to predict that repeat an earlier one's user and item.
    repeat_share: float

    @classmethod
    def of(cls, log: Log, columns: LogColumns, option: str | None) -> "Target":
        """Return the events that `--target` names, or else the log's purchases."""
        events = _target_events(log, columns, option)
        rows = log.events.filter(is_target(events, log))
        pairs = rows.select("user", "item").unique()
        return cls(log.event_names, events, repeat_share=1 - row_count(pairs) / row_count(rows))


def _target_events(log: Log, columns: LogColumns, option: str | None) -> list[str] | None:
    if option:
        if not columns.event:
            raise DriftcalError("--target needs a column of events. Name it with --event")
        events = as_event_names(comma_separated(option))
        event_codes(events, log.event_names, "--target")  # It refuses one that no row has.
        return events
    spellings = columns.event_counts.get(columns.event or "", log.event_names)
    purchases = [name for name in event_choice.purchases(spellings) if name in log.event_names]
    return purchases if 0 < len(purchases) < len(log.event_names) else None


@dataclass
class NewItems:
    """How much of what users choose is new, and how often lists might be refreshed for that."""

    #: The share of returning users' rows to predict whose item had no row before their period.
    share: float
    #: It is empty if that share is small, or if the log's times are too coarse.
    intervals: list[str]

    @classmethod
    def of(cls, log: Log, target: Target, chosen: ForwardWindows) -> "NewItems":
        share = _new_item_share(log, target, chosen)
        return cls(share, _intervals(log, chosen) if share >= SHARE_WORTH_REFRESHING else [])


def _new_item_share(log: Log, target: Target, chosen: ForwardWindows) -> float:
    rows = windows.up_to(log.events, chosen.size, chosen.last_time, log.zone)
    period = (pl.col("window") - 1) // chosen.horizon  # It counts back from 0.
    is_returning = period < period.max().over("user")
    is_new_item = period == period.max().over("item")
    is_counted = is_returning & (period < _RECENT_PERIODS) & is_target(target.events, log)
    return collect(rows.select(is_new_item.filter(is_counted).mean())).item() or 0.0


def _intervals(log: Log, chosen: ForwardWindows) -> list[str]:
    period = chosen.horizon * chosen.size.seconds
    shortest = max(smallest_step(log.events) or period, period / _MOST_REFRESHES)
    possible = [every for every in _INTERVALS if shortest <= Size.of(every).seconds < period]
    return possible[-_MOST_INTERVALS:]
