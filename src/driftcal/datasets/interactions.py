"""Reading a log from its table of interactions.

It takes two passes, since only the whole column shows how times and IDs are spelled. The first
cleans each batch and stages it in a Parquet file. The second is a lazy query over that file.
"""

import logging
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from driftcal.config.datasets import Interactions
from driftcal.datasets import ids, left_out, quality, storage, times
from driftcal.datasets.cleaning import Cleaner
from driftcal.datasets.log import Log
from driftcal.datasets.zones import TIME
from driftcal.readers import data_warnings, tables
from driftcal.readers.part import Part
from driftcal.readers.values import as_text

logger = logging.getLogger(__name__)


def read(table: Interactions, zone: str, scratch: Path) -> Log:
    """Return the log, with any warnings in its summary. Its events are read from `scratch`."""
    kept_file, removed_file = scratch / "staged.parquet", scratch / "left_out.parquet"
    with data_warnings.collected() as warnings:
        cleaner = Cleaner(table)
        parts = _stage(table, zone, cleaner, kept_file, removed_file)
        kept, removed = storage.scan(kept_file), storage.scan(removed_file)
        date_order = None
        if table.time:
            # The kept rows settle how times are spelled. Another spelling gives a removed row null.
            time, date_order = times.parse(kept, zone, table.time_format, parts)
            kept = kept.with_columns(time=time).drop("time_number", "time_text")
            removed = removed.with_columns(time=time)
        else:
            removed = removed.with_columns(time=pl.lit(None, TIME))
        if table.event:
            kept = kept.with_columns(cleaner.events.codes(pl.col("event")))
        cleaner.warn_of_blanks()
        log = Log.encode(kept, {"timezone": zone, "parts": parts, "steps": cleaner.steps()})
        log.left_out, users_left_out = left_out.summarise(removed, log.ids.users, log.ids.items)
        _check_ids(log, table)
    log.summary |= {
        "users_left_out": users_left_out,
        "date_order": date_order,
        "event_names": cleaner.events.names,
        "warnings": warnings,
    }
    return log


def columns_read(table: Interactions) -> list[str]:
    """Return the columns that the files must have. Netflix's have none for the item."""
    if table.layout == "netflix":
        return [name for name in table.wanted if name != table.item]
    return table.wanted


def _stage(
    table: Interactions, zone: str, cleaner: Cleaner, kept_file: Path, removed_file: Path
) -> list[str]:
    """Write the rows that are kept and those that are removed, and return the parts' names."""
    batches = tables.batches(table, columns_read(table))
    if table.layout == "netflix":
        batches = _with_netflix_items(batches, table)
    parts: list[str] = []
    with storage.writer(removed_file) as write_removed, storage.writer(kept_file) as write_kept:
        for part, batch in batches:
            if not parts or parts[-1] != str(part):
                parts.append(str(part))
            batch = batch.with_columns(pl.lit(len(parts) - 1, pl.UInt32).alias("#part"))
            kept, removed = cleaner.split(batch, part)
            write_kept(_staged_kept(kept, table, part, zone))
            write_removed(_staged_removed(removed, table, part, zone))
            logger.debug("%s: %d rows so far", part, cleaner.rows_read)
        cleaner.finish()
    return parts


def _staged_kept(rows: pl.DataFrame, table: Interactions, part: Part, zone: str) -> pl.DataFrame:
    columns = [
        ids.of_column(rows[table.user], part).alias("user"),
        ids.of_column(rows[table.item], part).alias("item"),
        rows["#part"].alias("part"),
        rows["#line"].alias("line"),
    ]
    if table.event:
        columns.append(rows["#event"].alias("event"))
    if table.rating:
        columns.append(rows["#rating"].alias("rating"))
    return pl.DataFrame(columns + _staged_times(rows, table, part, zone))


def _staged_removed(rows: pl.DataFrame, table: Interactions, part: Part, zone: str) -> pl.DataFrame:
    columns = [
        as_text(rows[table.user], part).alias("user"),
        as_text(rows[table.item], part).alias("item"),
        rows["#is_disliked"].alias("is_disliked"),
    ]
    return pl.DataFrame(columns + _staged_times(rows, table, part, zone))


def _staged_times(
    rows: pl.DataFrame, table: Interactions, part: Part, zone: str
) -> list[pl.Series]:
    if not table.time:
        return []
    column = rows[table.time]
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        column = as_text(column, part)
    return times.stage(column, zone, table.time_format)


def _with_netflix_items(
    batches: Iterator[tuple[Part, pl.DataFrame]], table: Interactions
) -> Iterator[tuple[Part, pl.DataFrame]]:
    """In the Netflix Prize files, a line such as `17:` names the item of the rows below it."""
    first_cell = pl.col(table.user)
    is_heading = first_cell.str.ends_with(":").fill_null(False)
    item_above = pl.when(is_heading).then(first_cell.str.strip_suffix(":")).forward_fill()
    last_item = None  # A batch may start below its heading.
    for part, batch in batches:
        item = item_above.fill_null(pl.lit(last_item, pl.String))
        batch = batch.with_columns(item.alias(table.item))
        if len(batch):
            last_item = batch[table.item][-1]
        yield part, batch.filter(~is_heading)


def _check_ids(log: Log, table: Interactions) -> None:
    """Warn of IDs that are damaged, or that do not stand for one user or one item."""
    for known, column in ((log.ids.users, table.user), (log.ids.items, table.item)):
        ids.check_damage(known, column, table.path)
        quality.check_placeholders(known, log.events, column)
    quality.check_lists_in_cells(log.ids.items, table.item)
    quality.check_guests(log.ids.users, log.events, table.user)
