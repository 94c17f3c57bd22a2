"""A dataset's events, with IDs as their places in sorted lists."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.data import parquet
from driftcal.files import read_json, write_json


@dataclass
class Ids:
    """The users' own IDs. Sorting them makes every position independent of the order of rows."""

    users: pl.Series
    items: pl.Series

    def save(self, path: Path) -> None:
        lists = self.users.implode().alias("user"), self.items.implode().alias("item")
        parquet.write(path, [pl.DataFrame(lists)])

    @classmethod
    def load(cls, path: Path) -> "Ids":
        frame = parquet.read(path)
        return cls(frame["user"][0].alias("user"), frame["item"][0].alias("item"))


@dataclass
class Log:
    #: Columns user and item; time and rating if the log has them; part and line for messages.
    events: pl.LazyFrame
    ids: Ids
    #: `timezone`, the names of the `parts`, and the `steps` that removed rows.
    summary: dict[str, Any]

    @property
    def zone(self) -> str:
        return str(self.summary["timezone"])

    def save(self, events: Path, ids: Path, summary: Path) -> None:
        parquet.sink(events, self.events)
        self.ids.save(ids)
        write_json(summary, self.summary)

    @classmethod
    def load(cls, events: Path, ids: Path, summary: Path) -> "Log":
        return cls(parquet.scan(events), Ids.load(ids), read_json(summary))

    @classmethod
    def encode(cls, rows: pl.LazyFrame, summary: dict[str, Any]) -> "Log":
        """From rows whose user and item are text."""
        ids = Ids(*(parquet.collect(rows.select(n).unique())[n].sort() for n in ("user", "item")))
        for names in (ids.users, ids.items):
            places = names.to_frame().with_row_index("place").lazy()
            rows = rows.join(places, on=names.name, maintain_order="left")
            rows = rows.with_columns(pl.col("place").alias(names.name)).drop("place")
        return cls(rows, ids, summary)


def positions(given: pl.Series, known: pl.Series) -> pl.Series:
    """Each given ID's place among the known ones, or null."""
    return given.replace_strict(known, range(len(known)), default=None, return_dtype=pl.Int64)
