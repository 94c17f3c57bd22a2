"""Rows that are seldom what a shop means by a purchase: returns, and those of a guest's ID."""

from collections import Counter
from typing import Any, NamedTuple

import polars as pl

from driftcal.cli import column_names
from driftcal.cli.log_settings import value_counts
from driftcal.config.datasets import Interactions
from driftcal.counting import listed
from driftcal.datasets import quality
from driftcal.errors import DriftcalError
from driftcal.readers import tables
from driftcal.readers.numbers import NumberReader
from driftcal.readers.values import as_text


class RowFilter(NamedTuple):
    """An entry for `where`, and the words that say which rows it leaves out and why."""

    column: str
    condition: dict[str, Any]
    reason: str


def filters(table: Interactions, columns: list[str]) -> list[RowFilter]:
    """Return the filters that the log needs, on columns that the user has not filtered already."""
    quantities = column_names.candidates("quantity", columns)
    unfiltered = [column for column in quantities if column not in table.where]
    rows_by_user, negatives_by_column = _count_rows(table, unfiltered)
    row_filters = [
        _filter_of_returns(column, negatives)
        for column, negatives in negatives_by_column.items()
        if negatives
    ]
    if table.user not in table.where:
        counts = pl.DataFrame({"user": list(rows_by_user), "rows": list(rows_by_user.values())})
        share_by_guest = dict(quality.guests(counts))
        if share_by_guest:
            row_filters.append(_filter_of_guests(table.user, share_by_guest))
    return row_filters


def _count_rows(table: Interactions, quantities: list[str]) -> tuple[Counter[str], dict[str, int]]:
    """Return each user's rows and each quantity column's negative rows, from one reading."""
    rows_by_user: Counter[str] = Counter()
    negatives_by_column = dict.fromkeys(quantities, 0)
    for part, batch in tables.batches(table, [table.user, *quantities]):
        rows_by_user.update(value_counts(as_text(batch[table.user], part)))
        for column in list(negatives_by_column):
            try:
                numbers = NumberReader(column, None).read(batch, column, part)
            except DriftcalError:  # It holds no numbers after all.
                del negatives_by_column[column]
            else:
                negatives_by_column[column] += int((numbers < 0).sum())
    return rows_by_user, negatives_by_column


def _filter_of_returns(column: str, negatives: int) -> RowFilter:
    rows = "1 row has" if negatives == 1 else f"{negatives:,} rows have"
    reason = (
        f"every row whose {column} is not above 0, since {rows} a negative {column}, as returns do"
    )
    return RowFilter(column, {"above": 0}, reason)


def _filter_of_guests(user_column: str, share_by_guest: dict[str, float]) -> RowFilter:
    guests = listed([repr(guest) for guest in share_by_guest])
    if len(share_by_guest) == 1:
        subject = f"the user {guests}, who has"
    else:
        subject = f"the users {guests}, who together have"
    share = sum(share_by_guest.values())
    reason = f"{subject} {share:.0%} of the log's rows that name a user, as guests' IDs do"
    return RowFilter(user_column, {"not": list(share_by_guest)}, reason)
