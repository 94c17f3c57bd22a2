"""Rows that are seldom what a shop means by a purchase: returns, and those of a guest's ID."""

from collections import Counter
from typing import Any

import polars as pl

from driftcal.cli import column_names as guess
from driftcal.config.datasets import Interactions
from driftcal.datasets import quality
from driftcal.errors import DriftcalError
from driftcal.readers import tables
from driftcal.readers.numbers import NumberReader
from driftcal.readers.values import as_text
from driftcal.reporting.wording import listed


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
        (name, {"above": 0}, _of_returns(name, count)) for name, count in negative.items() if count
    ]
    counts = pl.DataFrame({"user": list(users), "rows": list(users.values())})
    if table.user not in table.where and (guests := dict(quality.guests(counts))):
        found.append((table.user, {"not": list(guests)}, _of_guests(guests)))
    return found


def _of_returns(column: str, negative: int) -> str:
    rows = "1 row has" if negative == 1 else f"{negative:,} rows have"
    return (
        f"every row whose {column} is not above 0, since {rows} a negative {column}, as returns do"
    )


def _of_guests(shares: dict[str, float]) -> str:
    named = listed([repr(user) for user in shares])
    who = (
        f"the user {named}, who has"
        if len(shares) == 1
        else f"the users {named}, who together have"
    )
    return f"{who} {sum(shares.values()):.0%} of the log's rows that name a user, as guests' IDs do"
