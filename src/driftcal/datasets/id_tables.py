"""Matching the rows of a table about items or users to the log's IDs."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from driftcal.config.datasets import IdTable
from driftcal.datasets import ids
from driftcal.errors import DriftcalError
from driftcal.readers import tables
from driftcal.readers.part import Part


def known_rows(table: IdTable, known: pl.Series) -> Iterator[tuple[Part, pl.DataFrame]]:
    """Yield the table's rows about the `known` IDs, with their positions as `#item` or `#user`."""
    matcher, position = ids.Matcher(known), f"#{table.noun}"
    has_row = np.zeros(len(known), bool)
    unknown_ids = [known.clear()]
    for part, batch in tables.batches(table, table.wanted):
        batch_ids = ids.of_column(batch[table.id_column], part)
        positions = matcher.positions(batch_ids)
        unknown = batch_ids.filter(positions.is_null()).drop_nulls()
        unknown_ids.append(unknown.unique(maintain_order=True))
        batch = batch.with_columns(positions.alias(position)).drop_nulls(position)
        has_row[batch[position].to_numpy()] = True
        yield part, batch
    _check_overlap(table, known, has_row, pl.concat(unknown_ids).unique(maintain_order=True))


def _check_overlap(
    table: IdTable, known: pl.Series, has_row: np.ndarray, unknown: pl.Series
) -> None:
    """Refuse a table that has none of the log's IDs. If it lacks some, look for damaged ones."""
    column = table.id_column
    if not has_row.any():
        if unknown.is_empty():
            raise DriftcalError(f"{table.path} has no row with an ID in its '{column}' column")
        raise DriftcalError(
            f"no {table.noun} of {table.path} is in the log. Its '{column}' column has IDs like "
            f"{unknown.head(3).to_list()}, and the log has {known.head(3).to_list()}"
        )
    if not has_row.all():
        ids.check_damage(unknown, column, table.path)
        ids.check_zeros(unknown, known.filter(~has_row), column, table.path)
