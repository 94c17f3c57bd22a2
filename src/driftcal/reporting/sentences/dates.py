"""The sentence that says which dates a study's results rest on."""

from collections.abc import Iterator
from datetime import datetime

from driftcal.config.windows import Size
from driftcal.protocols.samples.time_spans import TimeSpan
from driftcal.reporting.summary_text import DATES
from driftcal.verdict.dates import VerdictTimes


def of_holdout(used: TimeSpan | None, size: Size | None, zone: str) -> Iterator[str]:
    """Yield the dates of all rows that the study used, if those have times."""
    if used:
        yield f"{DATES}{_span_phrase(used, size, zone)}{zone_note(size, zone)}."


def of_verdict(times: VerdictTimes | None, size: Size | None) -> Iterator[str]:
    """Yield the dates of all rows that the study used, and of those for validation and the test."""
    if times is None or times.used is None:
        return
    validation, test = (
        f"those {_span_phrase(span, size, times.zone)}" if span else "none"
        for span in (times.validation, times.test)
    )
    yield (
        f"{DATES}{_span_phrase(times.used, size, times.zone)}, with {validation} for validation "
        f"and {test} for the test{zone_note(size, times.zone)}."
    )


def _span_phrase(span: TimeSpan, size: Size | None, zone: str) -> str:
    """Return words such as 'from 2025-03-10 to 2025-03-16', or 'of 2025-03-16'."""
    first, last = (time_phrase(time, size) for time in span.in_zone(zone))
    return f"of {first}" if first == last else f"from {first} to {last}"


def time_phrase(time: datetime, size: Size | None) -> str:
    """Return the day, and as much of the clock time as it takes to tell windows apart."""
    if size is None or not size.has_clock_unit:
        return time.date().isoformat()
    return time.replace(tzinfo=None).isoformat(" ", "seconds" if size.unit == "s" else "minutes")


def zone_note(size: Size | None, zone: str) -> str:
    return f" (time zone {zone})" if size and size.has_clock_unit else ""
