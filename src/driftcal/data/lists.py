"""Reading the top-k lists of an outside system."""

from collections.abc import Iterator
from typing import Any, NoReturn

import polars as pl

from driftcal.data import tables, times
from driftcal.data.ids import positions
from driftcal.data.log import Ids
from driftcal.data.numbers import NumberReader
from driftcal.data.part import Part
from driftcal.data.text import open_text
from driftcal.data.values import as_text, without_missing
from driftcal.errors import DriftcalError


def read(table: Any, ids: Ids, zone: str) -> pl.DataFrame:
    """Each list's rows in order, with the log's positions of users and items, or null."""
    found: list[str] = []

    def refuse(row: dict[str, Any], problem: str) -> NoReturn:
        raise DriftcalError(f"{found[row['part']]}, line {row['line']}: {problem}")

    frames: list[pl.DataFrame] = []
    for part, frame in _table(table, zone) if table.user else _trec(table):
        found.append(str(part))
        frames.append(frame.with_columns(part=pl.lit(len(frames), pl.UInt32)))
    if not any(map(len, frames)):
        raise DriftcalError(f"{table.path} holds no lists")
    rows = pl.concat(frames)
    if table.time:
        rows = rows.with_columns(time=times.interpret(rows.lazy(), zone, table.time_format, refuse))
    owner = ["user", "time"] if table.time else ["user"]
    if table.rank and len(again := rows.filter(~pl.struct(*owner, "order").is_first_distinct())):
        row = again.row(0, named=True)
        hint = (
            "" if table.time else ". If it holds lists of several dates, name their column as time"
        )
        refuse(row, f"the user '{row['user']}' has the rank {row['order']:g} twice{hint}")
    rows = rows.sort(*owner, "order", maintain_order=True).unique(
        [*owner, "item"], keep="first", maintain_order=True
    )
    for known in (ids.users, ids.items):
        given = rows[known.name]
        place = positions(given, known)
        if place.null_count() == len(place):
            raise DriftcalError(
                f"no {known.name} of {table.path} is in the log. It has IDs like "
                f"{given.unique(maintain_order=True).head(3).to_list()}, and the log has "
                f"{known.head(3).to_list()}"
            )
        rows = rows.with_columns(place)
    return rows.select(*owner, "item")


def _table(table: Any, zone: str) -> Iterator[tuple[Part, pl.DataFrame]]:
    """Lists go by rank, or else by score, or else by the order of the rows."""
    ordering = table.rank or table.score
    wanted = list(dict.fromkeys(filter(None, (table.user, table.item, ordering, table.time))))
    reader = NumberReader("rank" if table.rank else "score", table.decimal)
    for part, batch in tables.batches(table, wanted):
        batch = batch.drop_nulls([table.user, table.item])
        for column in filter(None, (ordering, table.time)):
            if len(empty := batch.filter(without_missing(batch[column]).is_null())):
                raise DriftcalError(f"{part}, line {empty['#line'][0]}: '{column}' is empty")
        order = reader.read(batch, ordering, part) if ordering else pl.zeros(len(batch), eager=True)
        columns = [
            as_text(batch[table.user], part).alias("user"),
            as_text(batch[table.item], part).alias("item"),
            (order if table.rank else -order).alias("order"),
            batch["#line"].alias("line"),
        ]
        if table.time:
            columns += times.stage(batch[table.time], zone, table.time_format).get_columns()
        yield part, pl.DataFrame(columns)
    reader.finish()


def _trec(table: Any) -> Iterator[tuple[Part, pl.DataFrame]]:
    return ((part, _run(part, table)) for part in tables.parts(table))


def _run(part: Part, table: Any) -> pl.DataFrame:
    """As for trec_eval, the score orders a list. Equal scores go by the rank."""
    with open_text(part, table.encoding) as text:
        cells = pl.Series(text.readlines(), dtype=pl.String).str.extract_all(r"\S+")
    rows = cells.to_frame("cells").with_row_index("line", 1).filter(pl.col("cells").list.len() > 0)
    user, item, rank, score = (pl.col("cells").list.get(n, null_on_oob=True) for n in (0, 2, 3, 4))
    rows = rows.select(
        "line",
        user=user,
        item=item,
        rank=rank.cast(pl.Float64, strict=False),
        order=-score.cast(pl.Float64, strict=False),
    )
    if len(wrong := rows.filter(pl.any_horizontal(pl.all().is_null()))):
        raise DriftcalError(
            f"{part}, line {wrong['line'][0]}: a TREC run has the fields user, Q0, item, rank, "
            "score and tag. For a table, name its columns as user, item and rank"
        )
    return rows.sort("rank", maintain_order=True).drop("rank")
