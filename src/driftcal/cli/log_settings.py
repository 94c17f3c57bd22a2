"""The settings under `interactions`, from the command's options and the log's columns."""

import argparse
from collections import Counter
from dataclasses import dataclass
from typing import Any

import polars as pl

from driftcal.cli import column_names, event_choice
from driftcal.config.base import parse
from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers import tables
from driftcal.readers.columns import normalised_name
from driftcal.readers.values import as_text

#: A column with more values than this holds something other than types of event.
_MOST_EVENT_TYPES = 30


@dataclass
class LogColumns:
    """How to read the log, and what else it has that the user may want to filter by."""

    #: As under `interactions` in a config.
    settings: dict[str, Any]
    #: All its columns.
    names: list[str]
    #: A column that looks like a rating, whether or not the settings use it.
    likely_rating: str | None
    #: For each column that looks like a type of event, how often each type occurs.
    event_counts: dict[str, Counter[str]]

    @property
    def event(self) -> str | None:
        """The column that the config names as `event`, if any."""
        return self.settings.get("event")

    def is_unfiltered(self, event_column: str) -> bool:
        """Return whether the column has several types of event, and `where` picks none."""
        filtered = {normalised_name(column) for column in self.settings.get("where", {})}
        return (
            len(self.event_counts[event_column]) > 1
            and normalised_name(event_column) not in filtered
        )


def inspect_log(options: argparse.Namespace) -> LogColumns:
    """Read the log's header and its types of event, and decide which column is which."""
    file_settings = _file_settings(options)
    table = parse(Table, file_settings)
    named = [column for column in (options.user, options.item, options.time) if column]
    names = tables.header(table, [*column_names.KNOWN, *named])

    roles = ["user", "item"]
    if _has_time(options.time, names):
        roles.append("time")
    if options.rating or options.min_rating is not None:
        roles.append("rating")
    column_by_role = {
        role: column_names.choose(role, f"--{role}", getattr(options, role), names, table.path)
        for role in roles
    }
    row_settings = without_unset(
        time_format=options.time_format, min_rating=options.min_rating, where=_where(options.where)
    )
    event, event_counts = _event_column(options.event, table, names, column_by_role)
    ratings = column_names.candidates("rating", names)
    return LogColumns(
        settings=file_settings | column_by_role | without_unset(event=event) | row_settings,
        names=names,
        likely_rating=ratings[0] if ratings else None,
        event_counts=event_counts,
    )


def _event_column(
    option: str | None, table: Table, names: list[str], column_by_role: dict[str, str]
) -> tuple[str | None, dict[str, Counter[str]]]:
    """Return the column to name as `event`, if any, and `LogColumns.event_counts`."""
    if option not in (None, "none"):
        named = column_names.choose("event", "--event", option, names, table.path)
        return named, _event_counts(table, [named])
    event_counts = _event_counts(table, column_names.candidates("event", names))
    # Only a forward study tells events apart, and that needs times.
    if option == "none" or "time" not in column_by_role:
        return None, event_counts
    unused = {
        column: list(counts)
        for column, counts in event_counts.items()
        if column not in column_by_role.values()
    }
    return event_choice.event_column(unused), event_counts


def _file_settings(options: argparse.Namespace) -> dict[str, Any]:
    columns = options.columns
    if columns:
        columns = comma_separated(columns)
    return without_unset(
        path=options.log,
        encoding=options.encoding,
        separator=options.separator,
        columns=columns,
        quotes=options.quotes,
        sheet=options.sheet,
    )


def _has_time(time_option: str | None, names: list[str]) -> bool:
    """Return whether the log must have a time column.

    Unless `--time none` says otherwise, any column but a user, an item and a rating may be one.
    """
    if time_option:
        return time_option != "none"
    if column_names.candidates("time", names) or len(names) > 3:
        return True
    unexplained = set(names)
    for role in ("user", "item", "rating"):
        unexplained -= set(column_names.candidates(role, names))
    return bool(unexplained)


def _where(conditions: list[str]) -> dict[str, list[str]]:
    """Return the setting `where` for options such as `--where event=buy,cart`."""
    where = {}
    for condition in conditions:
        column, _, values = condition.partition("=")
        if not values:
            raise DriftcalError(f"write --where {condition} as COLUMN=VALUE, or COLUMN=A,B")
        where[column] = comma_separated(values)
    return where


def comma_separated(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _event_counts(table: Table, columns: list[str]) -> dict[str, Counter[str]]:
    if not columns:
        return {}
    counts_by_column: dict[str, Counter[str]] = {column: Counter() for column in columns}
    for part, batch in tables.batches(table, columns):
        for column, counts in list(counts_by_column.items()):
            counts.update(value_counts(as_text(batch[column], part)))
            if len(counts) > _MOST_EVENT_TYPES:
                del counts_by_column[column]
    return {column: counts for column, counts in counts_by_column.items() if counts}


def value_counts(values: pl.Series) -> dict[str, int]:
    return dict(values.drop_nulls().value_counts().rows())


def without_unset(**settings: Any) -> dict[str, Any]:
    """Return the settings that have a value, so that the config holds no others."""
    return {key: value for key, value in settings.items() if value not in (None, {})}
