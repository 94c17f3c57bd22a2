"""What is still known of the rows that reading left out, such as those that fail `where`."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from driftcal.datasets.ids import positions
from driftcal.datasets.parquet import collect
from driftcal.datasets.zones import TIME

_PAIR: dict[str, Any] = {"user": pl.UInt32, "item": pl.UInt32}


@dataclass
class LeftOut:
    """Users and items are indices into the log's lists of IDs. Those that it lacks are dropped."""

    #: The `time` of each user's and each item's first such row. The other column is null.
    first_rows: pl.LazyFrame = field(
        default_factory=lambda: pl.LazyFrame(schema=_PAIR | {"time": TIME})
    )
    #: The pairs of `user` and `item` that were rated below `min_rating`.
    disliked: pl.LazyFrame = field(default_factory=lambda: pl.LazyFrame(schema=_PAIR))


def summarise(rows: pl.LazyFrame, users: pl.Series, items: pl.Series) -> tuple[LeftOut, int]:
    """Return what to remember of the left-out rows, and how many users have no other rows.

    `rows` has `user` and `item` as text, `time` and `is_disliked`.
    """
    first_rows, unknown = [], {}
    disliked = rows.filter("is_disliked").select("user", "item")
    for name, known in (("user", users), ("item", items)):
        first = collect(rows.drop_nulls(name).group_by(name).agg(pl.col("time").min()))
        first = first.with_columns(position=positions(first[name], known).cast(pl.UInt32))
        unknown[name] = first["position"].null_count()
        first = first.drop_nulls("position")
        first_rows.append(first.select(pl.col("position").alias(name), "time").drop_nulls())
        disliked = disliked.join(first.lazy().select(name, "position"), on=name)
        disliked = disliked.drop(name).rename({"position": name})
    kept = LeftOut(
        pl.concat(first_rows, how="diagonal").lazy().select(*_PAIR, "time").sort(pl.all()),
        collect(disliked.select(*_PAIR).unique()).sort(pl.all()).lazy(),
    )
    return kept, unknown["user"]
