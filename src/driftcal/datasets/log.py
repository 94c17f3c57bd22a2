"""A dataset's events. A user or an item is a position in a sorted list of IDs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.datasets import storage
from driftcal.datasets.ids import restored
from driftcal.datasets.left_out import LeftOut
from driftcal.files import read_json, write_json


@dataclass
class Ids:
    """The IDs as text. Sorting them makes every position independent of the order of rows."""

    #: A series named "user".
    users: pl.Series
    #: A series named "item".
    items: pl.Series

    def save(self, path: Path) -> None:
        """Write both lists, which differ in length, as the cells of a single row."""
        row = pl.DataFrame({"user": self.users.implode(), "item": self.items.implode()})
        storage.write(path, [row])

    @classmethod
    def load(cls, path: Path) -> "Ids":
        row = storage.read(path)
        return cls(row["user"].item().alias("user"), row["item"].item().alias("item"))


@dataclass
class Log:
    """A dataset's interactions, after cleaning and before any `prepare` step."""

    #: Columns user and item; any of time, event and rating; and part and line for messages.
    events: pl.LazyFrame
    ids: Ids
    #: `timezone`, the names of the `parts`, the `steps` that removed rows, the number of
    #: `users_left_out` because all their rows were, the `date_order` of times such as 03/04/2025,
    #: the `event_names`, and any `warnings`.
    summary: dict[str, Any]
    left_out: LeftOut = field(default_factory=LeftOut)

    @property
    def zone(self) -> str:
        return str(self.summary["timezone"])

    @property
    def event_names(self) -> list[str]:
        """The kinds of event, sorted. The column `event` has each row's place among them."""
        return self.summary.get("event_names", [])

    def save(
        self, events: Path, ids: Path, first_rows: Path, disliked: Path, summary: Path
    ) -> None:
        storage.sink(events, self.events)
        self.ids.save(ids)
        storage.sink(first_rows, self.left_out.first_rows)
        storage.sink(disliked, self.left_out.disliked)
        write_json(summary, self.summary)

    @classmethod
    def load(
        cls, events: Path, ids: Path, first_rows: Path, disliked: Path, summary: Path
    ) -> "Log":
        left_out = LeftOut(storage.scan(first_rows), storage.scan(disliked))
        return cls(storage.scan(events), Ids.load(ids), read_json(summary), left_out)

    @classmethod
    def encode(cls, rows: pl.LazyFrame, summary: dict[str, Any]) -> "Log":
        """Return the log of rows whose user and item are text."""
        rows, users = _encode_column(rows, "user")
        rows, items = _encode_column(rows, "item")
        return cls(rows, Ids(users, items), summary)


def _encode_column(rows: pl.LazyFrame, column: str) -> tuple[pl.LazyFrame, pl.Series]:
    """Return the rows with positions in place of a column's IDs, and the sorted IDs."""
    spellings = storage.collect(rows.select(column).unique())[column]
    ids = restored(spellings)  # Several spellings may give one ID.
    positions = spellings.to_frame().with_columns(position=ids.rank("dense") - 1)
    rows = rows.join(positions.lazy(), on=column, maintain_order="left")
    return rows.with_columns(pl.col("position").alias(column)).drop("position"), ids.unique().sort()
