"""A dataset's events, with IDs as their places in sorted lists."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.datasets import parquet
from driftcal.datasets.ids import restored
from driftcal.datasets.left_out import LeftOut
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
    #: `timezone`, the names of the `parts`, the `steps` that removed rows, the number of
    #: `users_left_out` because all their rows were, and any `warnings`.
    summary: dict[str, Any]
    left_out: LeftOut = field(default_factory=LeftOut)

    @property
    def zone(self) -> str:
        return str(self.summary["timezone"])

    def save(
        self, events: Path, ids: Path, first_rows: Path, disliked: Path, summary: Path
    ) -> None:
        parquet.sink(events, self.events)
        self.ids.save(ids)
        parquet.sink(first_rows, self.left_out.first_rows)
        parquet.sink(disliked, self.left_out.disliked)
        write_json(summary, self.summary)

    @classmethod
    def load(
        cls, events: Path, ids: Path, first_rows: Path, disliked: Path, summary: Path
    ) -> "Log":
        left_out = LeftOut(parquet.scan(first_rows), parquet.scan(disliked))
        return cls(parquet.scan(events), Ids.load(ids), read_json(summary), left_out)

    @classmethod
    def encode(cls, rows: pl.LazyFrame, summary: dict[str, Any]) -> "Log":
        """From rows whose user and item are text."""
        known = []
        for name in ("user", "item"):
            given = parquet.collect(rows.select(name).unique())[name]
            names = restored(given)
            known.append(names.unique().sort())
            places = given.to_frame().with_columns(place=names.rank("dense") - 1).lazy()
            rows = rows.join(places, on=name, maintain_order="left")
            rows = rows.with_columns(pl.col("place").alias(name)).drop("place")
        return cls(rows, Ids(*known), summary)
