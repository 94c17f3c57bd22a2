"""Reading the top-k lists that another system made, from a table or from a TREC run."""

from collections.abc import Iterator

import polars as pl

from driftcal.config.outside_lists import ListsFile
from driftcal.datasets import times, trec_runs
from driftcal.datasets.ids import positions, split_cells
from driftcal.datasets.log import Ids
from driftcal.errors import DriftcalError
from driftcal.readers import tables
from driftcal.readers.columns import ShapeError
from driftcal.readers.numbers import NumberReader
from driftcal.readers.part import Part
from driftcal.readers.values import as_text, without_missing, without_missing_times

_SHAPE_ADVICE = "Lists need a row for each user and item"


def read(table: ListsFile, ids: Ids, zone: str) -> pl.DataFrame:
    """Return the columns user, time if the lists have one, and item, with each list in its order.

    Users and items are positions in the log, or null if it lacks them. An item that a list repeats
    keeps its first place.
    """
    rows, parts = _read_rows(table, zone)
    list_key = ["user"]
    if table.time:
        rows = rows.with_columns(
            time=times.parse(rows.lazy(), zone, table.time_format, parts).times
        )
        list_key.append("time")
    if table.rank:
        _refuse_repeated_ranks(rows, list_key, parts)
    if not table.user:
        # trec_eval ignores the rank, and orders equal scores by ID, the greatest first.
        rows = trec_runs.undo_escapes(rows.sort("item", descending=True), ids)
    _refuse_lists_in_cells(rows["item"], ids.items, table.path)
    rows = rows.with_columns(
        _spelled_as_in_log(rows["user"], ids.users, table.path),
        _spelled_as_in_log(rows["item"], ids.items, table.path),
    )
    rows = rows.sort(*list_key, "order", maintain_order=True)
    rows = rows.unique([*list_key, "item"], keep="first", maintain_order=True)
    rows = rows.with_columns(positions(rows["user"], ids.users), positions(rows["item"], ids.items))
    return rows.select(*list_key, "item")


def _read_rows(table: ListsFile, zone: str) -> tuple[pl.DataFrame, list[str]]:
    """Return the rows, and the names that their `part` indexes. `order` rises down each list."""
    if table.user and table.item:
        batches = _table_batches(table, table.user, table.item, zone)
    else:
        batches = ((part, trec_runs.read(part, table)) for part in tables.parts(table))
    frames: list[pl.DataFrame] = []
    parts: list[str] = []
    try:
        for part, batch in batches:
            frames.append(batch.with_columns(part=pl.lit(len(parts), pl.UInt32)))
            parts.append(str(part))
    except ShapeError as error:
        raise DriftcalError(f"{error}. {_SHAPE_ADVICE}") from None
    if all(frame.is_empty() for frame in frames):
        raise DriftcalError(f"{table.path} holds no lists")
    return pl.concat(frames), parts


def _table_batches(
    table: ListsFile, user: str, item: str, zone: str
) -> Iterator[tuple[Part, pl.DataFrame]]:
    """Lists go by rank, or else by score, or else by the order of the rows."""
    order_column = table.rank or table.score
    required = [column for column in (order_column, table.time) if column]
    numbers = NumberReader("rank" if table.rank else "score", table.decimal)
    for part, batch in tables.batches(table, list(dict.fromkeys([user, item, *required]))):
        batch = batch.drop_nulls([user, item])
        if table.time:
            batch = batch.with_columns(without_missing_times(batch[table.time]))
        _refuse_missing_values(batch, required, part)
        if table.rank:
            order = numbers.read(batch, table.rank, part)
        elif table.score:
            order = -numbers.read(batch, table.score, part)
        else:
            order = pl.zeros(len(batch), eager=True)
        columns = [
            as_text(batch[user], part).alias("user"),
            as_text(batch[item], part).alias("item"),
            order.alias("order"),
            batch["#line"].alias("line"),
        ]
        if table.time:
            columns += times.stage(batch[table.time], zone, table.time_format)
        yield part, pl.DataFrame(columns)
    numbers.finish()


def _refuse_missing_values(batch: pl.DataFrame, columns: list[str], part: Part) -> None:
    for column in columns:
        lines = batch["#line"].filter(without_missing(batch[column]).is_null())
        if len(lines):
            raise DriftcalError(
                f"{part}, line {lines[0]}: '{column}' is empty, or marked as missing"
            )


def _refuse_repeated_ranks(rows: pl.DataFrame, list_key: list[str], parts: list[str]) -> None:
    repeats = rows.filter(~pl.struct(*list_key, "order").is_first_distinct())
    if repeats.is_empty():
        return
    row = repeats.row(0, named=True)
    message = (
        f"{parts[row['part']]}, line {row['line']}: the user '{row['user']}' has the rank "
        f"{row['order']:.15g} twice"
    )
    if "time" not in list_key:
        message += ". If it holds lists of several dates, name their column as time"
    raise DriftcalError(message)


def _refuse_lists_in_cells(items: pl.Series, known: pl.Series, path: str) -> None:
    """Refuse a file in which most cells are no item of the log, but hold several of them."""
    cells = items.unique(maintain_order=True)
    unknown = cells.filter(positions(cells, known).is_null())
    is_item = split_cells(unknown, r"\s,;|").list.eval(pl.element().is_in(known.implode()))
    lists = unknown.filter(is_item.list.sum() > 1)
    if len(lists) > len(cells) / 2:
        raise DriftcalError(
            f"{path} has several items in one cell, such as {lists[0][:80]}. {_SHAPE_ADVICE}"
        )


def _spelled_as_in_log(ids: pl.Series, known: pl.Series, path: str) -> pl.Series:
    """Return IDs as the log spells them, if it has them, so that 7 and 7.0 count as one."""
    log_positions = positions(ids, known)
    if log_positions.is_null().all():
        raise DriftcalError(
            f"no {known.name} of {path} is in the log. It has IDs like "
            f"{ids.unique(maintain_order=True).head(3).to_list()}, and the log has "
            f"{known.head(3).to_list()}"
        )
    return known.gather(log_positions).fill_null(ids)
