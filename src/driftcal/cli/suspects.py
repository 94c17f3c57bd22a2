"""Rows that are seldom what a shop means by a purchase: returns, and those of a guest's ID."""

from collections import Counter
from typing import Any

from driftcal.cli import guess
from driftcal.config.datasets import Interactions
from driftcal.data import tables
from driftcal.data.locate import parts
from driftcal.data.numbers import NumberReader
from driftcal.errors import DriftcalError

# A guest's ID holds at least this share of the rows, and so many times those of the next user.
_GUEST_SHARE, _GUEST_LEAD = 0.03, 3


def filters(table: Interactions, columns: list[str]) -> list[tuple[str, Any, str]]:
    """Each as a column, its entry under `where`, and the reason in words."""
    quantities = [name for name in guess.candidates("quantity", columns) if name not in table.where]
    users: Counter[str] = Counter()
    negative = dict.fromkeys(quantities, 0)
    for part in parts(table):
        for batch in tables.batches(part, table, [table.user, *quantities]):
            users.update(
                dict(tables.as_text(batch[table.user], part).drop_nulls().value_counts().rows())
            )
            for name in list(negative):
                try:
                    negative[name] += int(
                        (NumberReader(name, None).read(batch, name, part) < 0).sum()
                    )
                except DriftcalError:  # It holds no numbers after all.
                    del negative[name]
    found: list[tuple[str, Any, str]] = [
        (name, {"above": 0}, f"{count:,} rows have a negative {name}, as returns do")
        for name, count in negative.items()
        if count
    ]
    if len(users) > 1 and table.user not in table.where:
        (guest, most), (_, second) = users.most_common(2)
        if (share := most / users.total()) >= _GUEST_SHARE and most >= _GUEST_LEAD * second:
            reason = f"the user {guest!r} has {share:.0%} of the rows, as an ID for guests does"
            found.append((table.user, {"not": [guest]}, reason))
    return found
