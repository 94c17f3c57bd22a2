"""Times that are text. With no `time_format`, common patterns are tried until all rows are read."""

import re
from typing import NamedTuple

import polars as pl

from driftcal.datasets.storage import collect
from driftcal.datasets.times.errors import Row, TimeError, first_row
from driftcal.datasets.times.strptime import parse_with_pattern, parse_with_polars
from driftcal.datasets.zones import TIME

_TEXT = pl.col("time_text")
_CLOCKS = (" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %H:%M")
_ZONES = ("", "%#z", " UTC")


def _with_clocks(*dates: str) -> list[str]:
    """Return each pattern of a date by itself, and with each time of day and each zone."""
    patterns = []
    for date in dates:
        patterns.append(date)
        patterns += [date + clock + zone for clock in _CLOCKS for zone in _ZONES]
    return patterns


#: The patterns that leave no choice between day and month.
_UNAMBIGUOUS = [
    *(f"%Y-%m-%dT{clock}{zone}" for clock in ("%H:%M:%S%.f", "%H:%M") for zone in _ZONES),
    *_with_clocks("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *_with_clocks("%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%B-%Y", "%d-%B-%y"),
    *_with_clocks("%Y%m%d"),
    "%Y%m%dT%H%M%S",
    "%Y%m%dT%H%M%S%#z",
    "%a %b %d %H:%M:%S %z %Y",
    "%a %b %d %H:%M:%S %Y",
    "%a, %d %b %Y %H:%M:%S %z",
]
#: The other patterns, by their order. A column may mix the patterns of one order, but not of two.
_AMBIGUOUS = {
    "day first": _with_clocks("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"),
    "month first": _with_clocks("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"),
    "year first": _with_clocks("%y/%m/%d", "%y-%m-%d"),
}


class _Reading(NamedTuple):
    """One way to read the column. Each row is read by the first of the patterns that fits it."""

    patterns: list[str]
    times: pl.Expr
    #: The first row that none of them fits, if there is one.
    unread_row: Row | None

    @property
    def ambiguous_patterns(self) -> list[str]:
        return [pattern for pattern in self.patterns if pattern not in _UNAMBIGUOUS]


class ParsedTimes(NamedTuple):
    times: pl.Expr
    #: If the rows have settled an order of day, month and year, its key in `_AMBIGUOUS`.
    date_order: str | None = None


def parse_text(
    rows: pl.LazyFrame, zone: str, time_format: str | None, date_order: str | None
) -> ParsedTimes:
    """Return an expression for the instants of `time_text`, which all of the `rows` have."""
    # Beside its day numbers, a spreadsheet may have cells with a date format, which come as text.
    if not time_format or time_format == "excel":
        return _detect_patterns(rows, zone, [date_order] if date_order else list(_AMBIGUOUS))
    times = parse_with_pattern(rows, _TEXT, time_format, zone)
    if row := first_row(rows.filter(times.is_null())):
        raise TimeError(row, f"cannot read the time '{row['time_text']}' as '{time_format}'")
    return ParsedTimes(times)


def _detect_patterns(rows: pl.LazyFrame, zone: str, orders: list[str]) -> ParsedTimes:
    """Try each order of day, month and year. Those that read every row must give the same times."""
    complete: dict[str, _Reading] = {}
    unread_rows: list[Row] = []
    for order in orders:
        reading = _read_with(rows, _UNAMBIGUOUS + _AMBIGUOUS[order], zone)
        if reading.unread_row:
            unread_rows.append(reading.unread_row)
        elif reading.ambiguous_patterns:
            complete[order] = reading
        else:
            _refuse_possible_year_first(rows, reading, zone)
            return ParsedTimes(reading.times)
    if not complete:
        # The order that got furthest is most likely the one that was meant.
        row = max(unread_rows, key=lambda row: (row["part"], row["line"]))
        raise TimeError(
            row, f"cannot read the time '{row['time_text']}' (time_format can spell it out)"
        )
    first, *others = complete.values()
    for other in others:
        if differing := first_row(rows.filter(other.times != first.times)):
            raise _ambiguous(differing, first.ambiguous_patterns[0], other.ambiguous_patterns[0])
    return ParsedTimes(first.times, None if others else next(iter(complete)))


def _read_with(rows: pl.LazyFrame, candidates: list[str], zone: str) -> _Reading:
    """Keep adding the first candidate that fits the first unread row, until none does."""
    patterns: list[str] = []
    times = pl.lit(None, TIME)
    unread_row = first_row(rows)
    while unread_row:
        pattern = _first_that_fits(unread_row["time_text"], candidates, zone)
        if pattern is None or pattern in patterns:
            break
        patterns.append(pattern)
        times = pl.coalesce(times, parse_with_polars(_TEXT, pattern, zone))
        unread_row = first_row(rows.filter(times.is_null()))
    return _Reading(patterns, times, unread_row)


def _first_that_fits(text: str, patterns: list[str], zone: str) -> str | None:
    example = pl.DataFrame({"time_text": [text]})
    for pattern in patterns:
        if example.select(parse_with_polars(_TEXT, pattern, zone)).item():
            return pattern
    return None


def _refuse_possible_year_first(rows: pl.LazyFrame, reading: _Reading, zone: str) -> None:
    """24.03.01 usually has its day first. Ask if the log would span less time the other way."""
    two_digit_years = [pattern for pattern in reading.patterns if "%y" in pattern]
    if not two_digit_years:
        return
    times = reading.times
    swapped = pl.coalesce(
        parse_with_polars(_TEXT, _year_first(pattern), zone) for pattern in reading.patterns
    )
    is_shorter = swapped.max() - swapped.min() < times.max() - times.min()
    is_plausible = collect(rows.select(swapped.is_not_null().all() & is_shorter)).item()
    if is_plausible and (row := first_row(rows)):
        raise _ambiguous(row, _year_first(two_digit_years[0]), two_digit_years[0])


def _year_first(pattern: str) -> str:
    """Return %d.%m.%y as %y.%m.%d. A pattern with no two-digit year stays as it is."""
    return re.sub("%d(.*)%y", r"%y\1%d", pattern)


def _ambiguous(row: Row, pattern: str, other_pattern: str) -> TimeError:
    return TimeError(
        row,
        f"the date '{row['time_text']}' can be read in two ways, and no other row settles which. "
        f"Set time_format: '{pattern}' or time_format: '{other_pattern}'",
    )
