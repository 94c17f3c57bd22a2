"""What is still known of the rows that cleaning removed, such as those that fail `where`.

They show since when a user or an item has existed, and which items a user has rated too low.
"""

from dataclasses import dataclass, field

import polars as pl

from driftcal.datasets.ids import positions
from driftcal.datasets.storage import collect
from driftcal.datasets.zones import TIME

_PAIR_SCHEMA = pl.Schema({"user": pl.UInt32, "item": pl.UInt32})
_FIRST_ROW_SCHEMA = pl.Schema({**_PAIR_SCHEMA, "time": TIME})


@dataclass
class LeftOut:
    """Users and items are positions in the log's lists of IDs. Those that it lacks are dropped."""

    #: The `time` of each `user`'s and each `item`'s first such row. The other column is null.
    first_rows: pl.LazyFrame = field(default_factory=lambda: pl.LazyFrame(schema=_FIRST_ROW_SCHEMA))
    #: The pairs of `user` and `item` that were rated below `min_rating`.
    disliked: pl.LazyFrame = field(default_factory=lambda: pl.LazyFrame(schema=_PAIR_SCHEMA))


def summarise(rows: pl.LazyFrame, users: pl.Series, items: pl.Series) -> tuple[LeftOut, int]:
    """Return what to remember of the removed rows, and how many users have no other rows.

    `rows` has `user` and `item` as text, `time` and `is_disliked`. `users` and `items` are the
    log's IDs.
    """
    by_user = _first_times(rows, "user", users)
    by_item = _first_times(rows, "item", items)
    first_rows = []
    disliked = rows.filter("is_disliked").select("user", "item")
    for column, by_id in (("user", by_user), ("item", by_item)):
        in_log = by_id.drop_nulls("position")
        first_rows.append(in_log.select(pl.col("position").alias(column), "time").drop_nulls())
        disliked = disliked.join(in_log.lazy().select(column, "position"), on=column)
        disliked = disliked.drop(column).rename({"position": column})
    left_out = LeftOut(
        pl.concat(first_rows, how="diagonal").lazy().select("user", "item", "time").sort(pl.all()),
        collect(disliked.select("user", "item").unique()).sort(pl.all()).lazy(),
    )
    return left_out, by_user["position"].null_count()


def _first_times(rows: pl.LazyFrame, column: str, known: pl.Series) -> pl.DataFrame:
    """Return each ID in a column with its first `time`, and its `position` in the log or null."""
    by_id = collect(rows.drop_nulls(column).group_by(column).agg(pl.col("time").min()))
    return by_id.with_columns(position=positions(by_id[column], known).cast(pl.UInt32))
