"""Parsing text by a strftime pattern. polars is fast, and Python reads what polars gets wrong."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from driftcal.datasets.storage import collect
from driftcal.datasets.zones import TIME, localized
from driftcal.errors import DriftcalError

#: What %Z stands for, such as Asia/Tokyo, CEST, Z or +03.
_ZONE_NAME = r"\b(?:[A-Z][A-Za-z]+/[\w/+-]+|[A-Z][Ah]?[A-Z]{2,4}|Z)\b|[+-]\d\d(?:\d\d)?$"
#: The directives that polars knows and Python does not.
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%e": "%d"}
#: An earlier year is a misreading: to polars, %Y also fits the 20 of 7/5/20.
_MIN_YEAR = 1000


def parse_with_polars(text: pl.Expr, pattern: str, zone: str) -> pl.Expr:
    """Return the instants, or null where the pattern does not fit."""
    times = text.str.to_datetime(pattern, time_unit="us", strict=False)
    has_offset = "z" in pattern or "%+" in pattern
    if not has_offset:
        times = localized(times, "UTC" if pattern.endswith(("UTC", "Z", "%s")) else zone)
    return pl.when(times.dt.year() >= _MIN_YEAR).then(times)


def parse_with_pattern(rows: pl.LazyFrame, text: pl.Expr, pattern: str, zone: str) -> pl.Expr:
    """Return the instants by a user's pattern, which may be Python's or polars', or else null."""
    # Python's .%f is %.f to polars. A %% is matched only so that it is skipped.
    polars_pattern = re.sub(r"%%|\.%f", lambda match: "%%" if match[0] == "%%" else "%.f", pattern)
    polars_error = ""
    try:
        with warnings.catch_warnings(action="ignore", category=pl.exceptions.ChronoFormatWarning):
            by_polars = parse_with_polars(text, polars_pattern, zone)
        collect(rows.head(1).select(by_polars))
    except pl.exceptions.PolarsError as error:
        by_polars = pl.lit(None, TIME)
        polars_error = str(error)
    # To polars, %f counts nanoseconds and %Z is any word, so then Python reads every row.
    polars_may_misread = re.search("%[fZ]", polars_pattern.replace("%%", ""))
    rows_for_python = rows if polars_may_misread else rows.filter(by_polars.is_null())
    texts = collect(rows_for_python.select(text.unique())).to_series()
    if texts.is_empty():
        return by_polars
    try:
        times = [_parse_with_python(value, pattern, zone) for value in texts]
    except re.error as error:
        problem = polars_error or error
        raise DriftcalError(f"time_format '{pattern}' is not valid: {problem}") from None
    by_python = text.replace_strict(
        texts, pl.Series(times, dtype=TIME), default=None, return_dtype=TIME
    )
    if "%Z" in pattern and "z" not in pattern:  # Only the zone's name tells the offset.
        return by_python
    return pl.coalesce(by_python, by_polars)


def _parse_with_python(text: str, pattern: str, zone: str) -> datetime | None:
    zone_name = None
    if "%Z" in pattern:
        # Python's %Z knows only a few names, so the last name in the text is taken out first.
        matches = list(re.finditer(_ZONE_NAME, text))
        if not matches:
            return None
        match = matches[-1]
        zone_name = match[0]
        text = f"{text[: match.start()]}@{text[match.end() :]}"
        pattern = pattern.replace("%Z", "@")
    pattern = _python_pattern(pattern, text)
    has_year = re.search("%[YyGcx]", pattern)
    try:
        time = datetime.strptime(text, pattern)
        if not has_year or time.year < _MIN_YEAR:
            return None
        if time.tzinfo:
            return time.astimezone(UTC)
        if zone_name:
            return _in_named_zone(time, zone_name, zone)
        return time.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _python_pattern(pattern: str, text: str) -> str:
    """Return a pattern without the directives that only polars or the C library knows."""
    has_fraction = "." in text[-14:]  # With polars' %.f, a fraction of a second is optional.
    pattern = re.sub(r"%\.[369]?f", ".%f" if has_fraction else "", pattern)
    pattern = re.sub(r"%[-_]", "%", pattern)  # %-d and %_d differ from %d only in their padding.
    for shorthand, spelled_out in _SHORTHANDS.items():
        pattern = pattern.replace(shorthand, spelled_out)
    return pattern


def _in_named_zone(wall_time: datetime, name: str, dataset_zone: str) -> datetime:
    """Return the instant. An abbreviation is ambiguous, so it must be of the dataset's zone."""
    if name in ("UTC", "GMT", "Z"):
        return wall_time.replace(tzinfo=UTC)
    if "/" in name:
        with suppress(KeyError, OSError):
            return wall_time.replace(tzinfo=ZoneInfo(name)).astimezone(UTC)
    local = wall_time.replace(tzinfo=ZoneInfo(dataset_zone))
    # Some systems write standard time all year.
    other_seasons = (local + timedelta(days) for days in (-120, 120, -240, 240))
    for candidate in (local, local.replace(fold=1), *other_seasons):
        if candidate.tzname() == name:
            return wall_time.replace(tzinfo=UTC) - (candidate.utcoffset() or timedelta())
    raise DriftcalError(
        f"the time {wall_time} is marked {name}, which is no name of the time zone {dataset_zone}. "
        "Set the dataset's timezone to the zone that is meant, such as America/New_York for EST"
    )
