"""Rows that are seldom what a shop means by a purchase: returns, and those of a guest's ID."""

from collections import Counter
from typing import Any

import polars as pl

from driftcal.cli import guess
from driftcal.config.datasets import Interactions
from driftcal.data import doubts, tables
from driftcal.data.numbers import NumberReader
from driftcal.data.values import as_text
from driftcal.errors import DriftcalError


def filters(table: Interactions, columns: list[str]) -> list[tuple[str, Any, str]]:
    """Each as a column, its entry under `where`, and the reason in words."""
    quantities = [name for name in guess.candidates("quantity", columns) if name not in table.where]
    users: Counter[str] = Counter()
    negative = dict.fromkeys(quantities, 0)
    for part, batch in tables.batches(table, [table.user, *quantities]):
        users.update(dict(as_text(batch[table.user], part).drop_nulls().value_counts().rows()))
        for name in list(negative):
            try:
                negative[name] += int((NumberReader(name, None).read(batch, name, part) < 0).sum())
            except DriftcalError:  # It holds no numbers after all.
                del negative[name]
    found: list[tuple[str, Any, str]] = [
        (name, {"above": 0}, f"{count:,} rows have a negative {name}, as returns do")
        for name, count in negative.items()
        if count
    ]
    counts = pl.DataFrame({"user": list(users), "rows": list(users.values())})
    if table.user not in table.where and (guests := dict(doubts.guests(counts))):
        named, share = " or ".join(map(repr, guests)), sum(guests.values())
        reason = f"the user {named} has {share:.0%} of the rows, as an ID for guests does"
        found.append((table.user, {"not": list(guests)}, reason))
    return found
