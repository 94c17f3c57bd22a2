"""What `driftcal init` finds in a log and its categories."""

import argparse
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from driftcal.cli import guess
from driftcal.compute.sparse import row_sizes
from driftcal.config.base import parse
from driftcal.config.datasets import Categories, Table
from driftcal.data import categories, tables
from driftcal.data.locate import parts
from driftcal.data.log import Log
from driftcal.errors import DriftcalError

_EVENT_TYPES = 30


@dataclass
class Columns:
    """The `interactions` settings, and what else the log has."""

    settings: dict[str, Any]
    names: list[str]
    rating: str | None = None
    #: By column, how often each of its values occurs.
    events: dict[str, Counter[str]] = field(default_factory=dict)


def _given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value not in (None, {})}


def log_columns(options: argparse.Namespace) -> Columns:
    named = options.columns and [name.strip() for name in options.columns.split(",")]
    file = _given(
        path=options.log, encoding=options.encoding, separator=options.separator, columns=named
    )
    table = parse(Table, file)
    roles = {role: getattr(options, role) for role in ("user", "item", "time")}
    names = tables.header(parts(table)[0], table, [*guess.KNOWN, *filter(None, roles.values())])
    if not roles["time"] and not guess.candidates("time", names) and len(names) < 4:
        others = set(names) - {
            n for r in ("user", "item", "rating") for n in guess.candidates(r, names)
        }
        if not others:
            del roles["time"]
    if roles.get("time") == "none":
        del roles["time"]
    found = {
        role: guess.column(role, f"--{role}", given, names, table.path)
        for role, given in roles.items()
    }
    if options.rating or options.min_rating is not None:
        found["rating"] = guess.column("rating", "--rating", options.rating, names, table.path)
    where = {}
    for condition in options.where:
        name, _, values = condition.partition("=")
        if not values:
            raise DriftcalError(f"write --where {condition} as COLUMN=VALUE, or COLUMN=A,B")
        where[name] = [value.strip() for value in values.split(",")]
    rest = _given(time_format=options.time_format, min_rating=options.min_rating, where=where)
    rating = next(iter(guess.candidates("rating", names)), None)
    return Columns(
        file | found | rest, names, rating, _events(table, guess.candidates("event", names))
    )


def _events(table: Table, names: list[str]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {name: Counter() for name in names}
    for part in parts(table) if names else []:
        for batch in tables.batches(part, table, names):
            for name in list(counts):
                counts[name].update(
                    dict(tables.as_text(batch[name], part).drop_nulls().value_counts().rows())
                )
                if len(counts[name]) > _EVENT_TYPES:
                    del counts[name]
    return {name: found for name, found in counts.items() if found}


def category_columns(
    options: argparse.Namespace, log_item: str, log: Log
) -> tuple[dict[str, Any], str]:
    """The `categories` settings, and a line on what they cover."""
    file = _given(path=options.categories, encoding=options.encoding)
    table = parse(Table, file)
    names = tables.header(parts(table)[0], table, [*guess.KNOWN, log_item])
    same = next((name for name in names if name.strip() == log_item), None)
    item = guess.column("item", "--category-item", options.category_item or same, names, table.path)
    others = [name for name in names if name.strip() != item]
    only = others[0] if len(others) == 1 else None
    category = guess.column("category", "--category", options.category or only, others, table.path)
    settings = file | {"item": item, "category": category}
    cells = (
        rows[category] for _, rows in categories.known_rows(Categories(**settings), log.ids.items)
    )
    texts = {
        text
        for column in cells
        if column.dtype == pl.String
        for text in column.drop_nulls().unique()
    }
    if placeholders := sorted(text for text in texts if re.fullmatch(r"(?i)\(no [^()]+\)", text)):
        settings["ignore"] = placeholders
    matrix = categories.read(Categories(**settings), log.ids.items)
    covered = int((row_sizes(matrix) > 0).sum())
    return settings, f"{matrix.shape[1]:,}, on {covered:,} of the {matrix.shape[0]:,} items"
