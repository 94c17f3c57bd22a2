"""Pointing at the row whose time cannot be read."""

from typing import Any

import polars as pl

from driftcal.datasets.storage import collect

#: A staged row, by column: `part`, `line`, `time_number`, `time_text` and others.
Row = dict[str, Any]


class TimeError(Exception):
    """A row's time is unreadable or ambiguous. `times.parse` adds the file's name for the user."""

    def __init__(self, row: Row, problem: str) -> None:
        super().__init__(problem)
        self.part: int = row["part"]
        self.line: int = row["line"]


def first_row(rows: pl.LazyFrame) -> Row | None:
    return next(collect(rows.head(1)).iter_rows(named=True), None)
