"""Times by a strftime pattern: polars' reading, and Python's where the two differ."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from driftcal.datasets.parquet import collect
from driftcal.datasets.zones import TIME, localized
from driftcal.errors import DriftcalError

_ZONE_NAME = r"\b(?:[A-Z][A-Za-z]+/[\w/+-]+|[A-Z][Ah]?[A-Z]{2,4}|Z)\b|[+-]\d\d(?:\d\d)?$"


def parsed(text: pl.Expr, spelling: str, zone: str) -> pl.Expr:
    """By polars. What it cannot read is null."""
    value = text.str.to_datetime(spelling, time_unit="us", strict=False)
    if "z" not in spelling and "%+" not in spelling:
        value = localized(value, "UTC" if spelling.endswith(("UTC", "Z", "%s")) else zone)
    # %Y also accepts the 20 of 7/5/20, as the year 20.
    return pl.when(value.dt.year() >= 1000).then(value)


def by_pattern(rows: pl.LazyFrame, text: pl.Expr, pattern: str, zone: str) -> pl.Expr:
    """Python reads what polars does not, one distinct text at a time."""
    fast = re.sub(r"%%|\.%f", lambda one: "%%" if one[0] == "%%" else "%.f", pattern)
    problem = ""
    try:
        with warnings.catch_warnings(action="ignore", category=pl.exceptions.ChronoFormatWarning):
            value = parsed(text, fast, zone)
        collect(rows.head(1).select(value))
    except pl.exceptions.PolarsError as error:
        value, problem = pl.lit(None, TIME), str(error)
    # To polars, %f counts nanoseconds and %Z is any word.
    is_alike = not re.search("%[fZ]", fast.replace("%%", ""))
    texts = collect(
        (rows.filter(value.is_null()) if is_alike else rows).select(text.unique())
    ).to_series()
    if texts.is_empty():
        return value
    try:
        times = pl.Series([_by_python(one, pattern, zone) for one in texts], dtype=TIME)
    except re.error as error:
        raise DriftcalError(f"time_format '{pattern}' is not valid: {problem or error}") from None
    found = text.replace_strict(texts, times, default=None, return_dtype=TIME)
    return found if "%Z" in pattern and "z" not in pattern else pl.coalesce(found, value)


def _by_python(text: str, pattern: str, zone: str) -> datetime | None:
    name = None
    if "%Z" in pattern:
        if not (names := list(re.finditer(_ZONE_NAME, text))):
            return None
        name, (start, end) = names[-1][0], names[-1].span()
        text, pattern = f"{text[:start]}@{text[end:]}", pattern.replace("%Z", "@")
    # Dots and dashes that only polars or the C library knows.
    pattern = re.sub(
        r"%[-_]", "%", re.sub(r"%\.[369]?f", ".%f" if "." in text[-14:] else "", pattern)
    )
    for short, spelled in {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%e": "%d"}.items():
        pattern = pattern.replace(short, spelled)
    try:
        time = datetime.strptime(text, pattern)
        if time.year < 1000 or not re.search("%[YyGcx]", pattern):
            return None
        if time.tzinfo:
            return time.astimezone(UTC)
        return (
            _named(time, name, zone)
            if name
            else time.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
        )
    except (ValueError, OverflowError):
        return None


def _named(wall: datetime, name: str, zone: str) -> datetime:
    """An abbreviation is ambiguous, so it must be one of the dataset's own zone."""
    if name in ("UTC", "GMT", "Z"):
        return wall.replace(tzinfo=UTC)
    if "/" in name:
        with suppress(KeyError, OSError):
            return wall.replace(tzinfo=ZoneInfo(name)).astimezone(UTC)
    local = wall.replace(tzinfo=ZoneInfo(zone))
    # Some systems write standard time all year.
    seasons = (local + timedelta(days) for days in (-120, 120, -240, 240))
    for one in (local, local.replace(fold=1), *seasons):
        if one.tzname() == name:
            return wall.replace(tzinfo=UTC) - (one.utcoffset() or timedelta())
    raise DriftcalError(
        f"the time {wall} is marked {name}, which is no name of the time zone {zone}. Set the "
        "dataset's timezone to the zone that is meant, such as America/New_York for EST"
    )
