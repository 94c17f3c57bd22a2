"""What `driftcal init` finds in a log and its categories."""

import argparse
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import polars as pl

from driftcal.cli import column_names as guess
from driftcal.compute.sparse import row_sizes
from driftcal.config.base import parse
from driftcal.config.datasets import Categories, Table
from driftcal.datasets import categories
from driftcal.datasets.log import Log
from driftcal.errors import DriftcalError
from driftcal.readers import tables
from driftcal.readers.columns import plain
from driftcal.readers.formats import delimited
from driftcal.readers.text import open_text
from driftcal.readers.values import as_text

_EVENT_TYPES = 30


@dataclass
class Columns:
    """The `interactions` settings, and what else the log has."""

    settings: dict[str, Any]
    names: list[str]
    rating: str | None = None
    #: By column, how often each of its values occurs.
    events: dict[str, Counter[str]] = field(default_factory=dict)

    def is_unfiltered(self, event_column: str) -> bool:
        """Whether the column has several types of event, and `where` says nothing of them."""
        filtered = map(plain, self.settings.get("where", {}))
        return len(self.events[event_column]) > 1 and plain(event_column) not in filtered


def _given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value not in (None, {})}


def log_columns(options: argparse.Namespace) -> Columns:
    named = options.columns and [name.strip() for name in options.columns.split(",")]
    file = _given(
        path=options.log,
        encoding=options.encoding,
        separator=options.separator,
        columns=named,
        quotes=options.quotes,
        sheet=options.sheet,
    )
    table = parse(Table, file)
    roles = {role: getattr(options, role) for role in ("user", "item", "time")}
    names = tables.header(table, [*guess.KNOWN, *filter(None, roles.values())])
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
    for part, batch in tables.batches(table, names) if names else []:
        for name in list(counts):
            counts[name].update(dict(as_text(batch[name], part).drop_nulls().value_counts().rows()))
            if len(counts[name]) > _EVENT_TYPES:
                del counts[name]
    return {name: found for name, found in counts.items() if found}


def _layout(table: Table, items: pl.Series) -> dict[str, Any]:
    """The settings of a category file with a separator of its own or no header, as movies.dat."""
    part, found = next(tables.parts(table)), {}
    if tables.format_of(part) is delimited:
        with open_text(part, table.encoding) as text:
            if all("::" in line for line in islice(text, 20) if line.strip()):
                found["separator"] = "::"
        table = table.model_copy(update=found)
        first = tables.header(table, guess.KNOWN)
        if not {plain(name) for name in first} & set(guess.KNOWN) and not guess.candidates(
            "category", first
        ):
            places = [f"column_{place}" for place in range(1, len(first) + 1)]
            _, rows = next(tables.batches(table.model_copy(update={"columns": places}), places))
            item = max(places, key=lambda name: rows[name].is_in(items.to_list()).sum())
            # A header would be the one row whose ID looks unlike the rest.
            if rows[item][0] in items or rows[item].str.contains(r"^\d+$").all():
                others = sorted(
                    set(places) - {item}, key=lambda name: (rows[name].n_unique(), name)
                )
                roles = {
                    item: "item",
                    **dict(zip(others[-1:], ["name"], strict=False)),
                    **dict(zip(others[:1], ["category"], strict=False)),
                }
                return found | {"columns": [roles.get(name, name) for name in places]}
    return found


def name_columns(*sources: dict[str, Any] | None) -> dict[str, Any] | None:
    """The `names` settings, from the first of these tables that has one column of item names."""
    for source in filter(None, sources):
        file = {key: source[key] for key in Table.model_fields if key in source}
        table = parse(Table, file)
        names = guess.candidates("name", tables.header(table, [source["item"]]))
        # A log's plain `name` may as well be the user's.
        if len(names) == 1 and not ("user" in source and plain(names[0]) == "name"):
            return file | {"item": source["item"], "name": names[0]}
    return None


def category_columns(
    options: argparse.Namespace, log_item: str, log: Log
) -> tuple[dict[str, Any], str]:
    """The `categories` settings, and a line on what they cover."""
    file = _given(path=options.categories, encoding=options.category_encoding or options.encoding)
    table = parse(Table, file)
    file |= _layout(table, log.ids.items)
    table = parse(Table, file)
    names = tables.header(table, [*guess.KNOWN, log_item])
    same = next((name for name in names if name.strip() == log_item), None)
    item = guess.column("item", "--category-item", options.category_item or same, names, table.path)
    others = [name for name in names if name.strip() != item]
    only = others[0] if len(others) == 1 else None
    offered = names if options.category else others  # A pattern can take part of an item's ID.
    category = guess.column("category", "--category", options.category or only, offered, table.path)
    settings = file | _given(item=item, category=category, pattern=options.category_pattern)
    parse(Categories, settings)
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
