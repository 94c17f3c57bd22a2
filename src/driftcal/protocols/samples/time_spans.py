"""The times of the first and the last of some rows."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np

from driftcal.datasets.zones import from_microseconds
from driftcal.protocols.samples.sample import Sample


class TimeSpan(NamedTuple):
    """Both times are in microseconds, as in a sample. Where there are no rows, a span is None."""

    first: int
    last: int

    def in_zone(self, zone: str) -> tuple[datetime, datetime]:
        """Return both times as the zone's clocks show them."""
        return from_microseconds(self.first, zone), from_microseconds(self.last, zone)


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
