"""Reading the top-k lists of an outside system."""

from collections.abc import Iterator
from typing import Any, NoReturn

import polars as pl

from driftcal.datasets import times, trec
from driftcal.datasets.ids import pieces, positions
from driftcal.datasets.log import Ids
from driftcal.errors import DriftcalError
from driftcal.readers import tables
from driftcal.readers.columns import ShapeError
from driftcal.readers.numbers import NumberReader
from driftcal.readers.part import Part
from driftcal.readers.values import as_text, without_missing, without_missing_times

_SHAPE = "Lists need a row for each user and item"


def read(table: Any, ids: Ids, zone: str) -> pl.DataFrame:
    """Each list's rows in order, with the log's positions of users and items, or null."""
    found: list[str] = []

    def refuse(row: dict[str, Any], problem: str) -> NoReturn:
        raise DriftcalError(f"{found[row['part']]}, line {row['line']}: {problem}")

    frames: list[pl.DataFrame] = []
    try:
        for part, frame in _table(table, zone) if table.user else _trec(table):
            found.append(str(part))
            frames.append(frame.with_columns(part=pl.lit(len(frames), pl.UInt32)))
    except ShapeError as error:
        raise DriftcalError(f"{error}. {_SHAPE}") from None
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
        refuse(row, f"the user '{row['user']}' has the rank {row['order']:.15g} twice{hint}")
    if not table.user:
        # trec_eval ignores the rank, and orders equal scores by ID, the greatest first.
        rows = trec.unescaped(rows.sort("item", descending=True), ids)
    _refuse_whole_lists(rows["item"], ids.items, table.path)
    for known in (ids.users, ids.items):
        rows = rows.with_columns(_as_in_log(rows[known.name], known, table.path))
    rows = rows.sort(*owner, "order", maintain_order=True).unique(
        [*owner, "item"], keep="first", maintain_order=True
    )
    rows = rows.with_columns(positions(rows[known.name], known) for known in (ids.users, ids.items))
    return rows.select(*owner, "item")


def _as_in_log(given: pl.Series, known: pl.Series, path: str) -> pl.Series:
    """The IDs in the log's spelling, where it has them, so that 7 and 7.0 sort and count as one."""
    places = positions(given, known)
    if places.null_count() == len(places):
        raise DriftcalError(
            f"no {known.name} of {path} is in the log. It has IDs like "
            f"{given.unique(maintain_order=True).head(3).to_list()}, and the log has "
            f"{known.head(3).to_list()}"
        )
    return known.gather(places).fill_null(given)


def _refuse_whole_lists(given: pl.Series, known: pl.Series, path: str) -> None:
    """Refuse a file in which most cells are no item of the log, but hold several of them."""
    cells = given.unique(maintain_order=True)
    unknown = cells.filter(positions(cells, known).is_null())
    known_pieces = pieces(unknown, r"\s,;|").list.eval(pl.element().is_in(known.implode()))
    if len(lists := unknown.filter(known_pieces.list.sum() > 1)) > len(cells) / 2:
        raise DriftcalError(
            f"{path} has several items in one cell, such as {lists[0][:80]}. {_SHAPE}"
        )


def _table(table: Any, zone: str) -> Iterator[tuple[Part, pl.DataFrame]]:
    """Lists go by rank, or else by score, or else by the order of the rows."""
    ordering = table.rank or table.score
    wanted = list(dict.fromkeys(filter(None, (table.user, table.item, ordering, table.time))))
    reader = NumberReader("rank" if table.rank else "score", table.decimal)
    for part, batch in tables.batches(table, wanted):
        batch = batch.drop_nulls([table.user, table.item])
        if table.time:
            batch = batch.with_columns(without_missing_times(batch[table.time]))
        for column in filter(None, (ordering, table.time)):
            if len(empty := batch.filter(without_missing(batch[column]).is_null())):
                place = f"{part}, line {empty['#line'][0]}"
                raise DriftcalError(f"{place}: '{column}' is empty, or marked as missing")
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
    return ((part, trec.read_run(part, table)) for part in tables.parts(table))
