"""The times of the first and the last of some rows."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from driftcal.protocols.samples.sample import Sample

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class TimeSpan(NamedTuple):
    """Both times are in microseconds, as in a sample. Where there are no rows, a span is None."""

    first: int
    last: int

    def in_zone(self, zone: str) -> tuple[datetime, datetime]:
        """Return both times as the zone's clocks show them."""
        first, last = (_EPOCH + timedelta(microseconds=time) for time in self)
        return first.astimezone(ZoneInfo(zone)), last.astimezone(ZoneInfo(zone))


def of_times(times: np.ndarray | None) -> TimeSpan | None:
    if times is None or len(times) == 0:
        return None
    return TimeSpan(int(times.min()), int(times.max()))


def of_period(sample: Sample) -> TimeSpan | None:
    """Return the span of the period that a sample predicts."""
    saved = sample.period_summary.get("time_span")
    return TimeSpan(*saved) if saved else None


def of_sample(sample: Sample) -> TimeSpan | None:
    """Return the span of all a sample's rows, with those of the period that it predicts."""
    return covering([of_times(sample.time), of_times(sample.repeat_time), of_period(sample)])


def covering(spans: Iterable[TimeSpan | None]) -> TimeSpan | None:
    """Return the shortest span that holds all these."""
    return of_times(np.array([span for span in spans if span]))
