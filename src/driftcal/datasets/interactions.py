"""Reading an interaction log."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import polars as pl

from driftcal.config.datasets import Interactions
from driftcal.datasets import ids, left_out, parquet, quality, times
from driftcal.datasets.conditions import condition
from driftcal.datasets.log import Log
from driftcal.datasets.zones import TIME
from driftcal.errors import DriftcalError
from driftcal.readers import notices, tables
from driftcal.readers.numbers import NumberReader
from driftcal.readers.part import Part
from driftcal.readers.values import as_text, without_missing_times

log = logging.getLogger(__name__)


def read(table: Interactions, zone: str, scratch: Path) -> Log:
    """The log's events stay lazy, and read from a file in `scratch`."""
    with notices.collected() as warnings:
        found = _read(_Reader(table, zone), scratch)
        for names, column in ((found.ids.users, table.user), (found.ids.items, table.item)):
            ids.check(names, column, table.path)
            quality.check_placeholders(names, found.events, column)
        quality.check_lists_in_cells(found.ids.items, table.item)
        counts = parquet.collect(found.events.group_by("user").len())
        quality.check_users(counts.with_columns(found.ids.users.gather(counts["user"])), table.user)
    found.summary["warnings"] = warnings
    return found


def _read(reader: "_Reader", scratch: Path) -> Log:
    table, zone = reader.table, reader.zone
    with parquet.writer(scratch / "left_out.parquet") as leave_out:
        parquet.write(scratch / "staged.parquet", reader.stage(leave_out))
    rows, others = (parquet.scan(scratch / f"{name}.parquet") for name in ("staged", "left_out"))

    def refuse(row: dict[str, Any], problem: str) -> NoReturn:
        raise DriftcalError(f"{reader.parts[row['part']]}, line {row['line']}: {problem}")

    reader.ratings.finish()
    if table.time:
        value = times.interpret(rows, zone, table.time_format, refuse)
        rows = rows.with_columns(time=value).drop("time_number", "time_text")
        # The rows that are kept settle how times are spelled. Another spelling gives null here.
        others = others.with_columns(time=value)
    else:
        others = others.with_columns(time=pl.lit(None, TIME))
    left, steps = reader.rows, [{"step": "read", "removed": 0, "rows": reader.rows}]
    for name, removed in reader.removed.items():
        if column := reader.needed.get(name):
            fate = "which are left out"
            if column == table.time:
                fate += ". A time like NULL or 0000-00-00 counts as blank"
            quality.check_blanks(column, removed, left, reader.rows, fate)
        left -= removed
        steps.append({"step": name, "removed": removed, "rows": left})
    found = Log.encode(rows, {"timezone": zone, "parts": reader.parts, "steps": steps})
    found.left_out, users = left_out.summarise(others, found.ids.users, found.ids.items)
    found.summary["users_left_out"] = users
    return found


def columns_read(table: Interactions) -> list[str]:
    """Netflix's files have no column for the film."""
    return [name for name in table.wanted if table.layout != "netflix" or name != table.item]


class _Reader:
    def __init__(self, table: Interactions, zone: str) -> None:
        self.table, self.zone = table, zone
        self.rows = 0
        self.parts: list[str] = []
        roles = {"user": table.user, "item": table.item, "time": table.time}
        #: The columns that a row must have, by the step that removes those without.
        self.needed = {f"no {role}": name for role, name in roles.items() if name}
        self.removed: Counter[str] = Counter()
        self.conditions = [condition(*one, table.decimal) for one in sorted(table.where.items())]
        self.ratings = NumberReader("rating", table.decimal)

    def stage(self, leave_out: Callable[[pl.DataFrame], None]) -> Iterator[pl.DataFrame]:
        """Yield each batch's rows that are kept, and give the others to `leave_out`."""
        batches = tables.batches(self.table, columns_read(self.table))
        if self.table.layout == "netflix":
            batches = _with_films(batches, self.table)
        for part, batch in batches:
            if self.parts[-1:] != [str(part)]:
                self.parts.append(str(part))
            self.rows += len(batch)
            for test in self.conditions:
                test.observe(batch, part)
            number = pl.lit(len(self.parts) - 1, pl.UInt32).alias("#part")
            kept, others = self._clean(batch.with_columns(number).with_row_index("#row"), part)
            leave_out(others)
            yield kept
            log.debug("%s: %d rows so far", part, self.rows)
        for one in self.conditions:
            one.finish()
        if self.rows == sum(self.removed.values()):
            causes = [f"{name} removed {count:,}" for name, count in self.removed.items() if count]
            causes += [test.examples for test in self.conditions]
            raise DriftcalError(
                f"{self.table.path} has no rows to use. {'; '.join(causes)}".strip()
            )

    def _keep(self, batch: pl.DataFrame, step: str, kept: pl.Series) -> pl.DataFrame:
        left = batch.filter(kept)
        self.removed[step] += len(batch) - len(left)
        return left

    def _clean(self, batch: pl.DataFrame, part: Part) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows that are kept, and the others, each with whether it `is_disliked`."""
        table, given = self.table, batch
        is_disliked = np.zeros(len(given), bool)
        for one in self.conditions:
            batch = self._keep(batch, one.name, one.keeps(batch, part))
        if table.time:
            batch = batch.with_columns(without_missing_times(batch[table.time]))
        for step, name in self.needed.items():
            batch = self._keep(batch, step, batch[name].is_not_null())
        rating = None
        if table.rating:
            rating = self.ratings.read(batch, table.rating, part)
            if table.min_rating is not None:
                kept = (rating >= table.min_rating).fill_null(False)
                self.removed["no rating"] += rating.null_count()
                self.removed[f"min_rating: {table.min_rating:.15g}"] += int(
                    (rating < table.min_rating).sum()
                )
                is_disliked[batch["#row"].filter(rating < table.min_rating)] = True
                batch, rating = batch.filter(kept), rating.filter(kept)
        columns = [
            ids.of_column(batch[table.user], part).alias("user"),
            ids.of_column(batch[table.item], part).alias("item"),
            batch["#part"].alias("part"),
            batch["#line"].alias("line"),
            *([] if rating is None else [rating.alias("rating")]),
        ]
        is_left_out = np.ones(len(given), bool)
        is_left_out[batch["#row"]] = False
        others = given.filter(is_left_out)
        other_columns = [
            as_text(others[table.user], part).alias("user"),
            as_text(others[table.item], part).alias("item"),
            pl.Series("is_disliked", is_disliked[is_left_out]),
        ]
        return (
            pl.DataFrame([*columns, *self._times(batch, part)]),
            pl.DataFrame([*other_columns, *self._times(others, part)]),
        )

    def _times(self, batch: pl.DataFrame, part: Part) -> list[pl.Series]:
        """The staged columns of the time, if the log has one."""
        if not self.table.time:
            return []
        values = batch[self.table.time]
        if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration):
            values = as_text(values, part)
        return times.stage(values, self.zone, self.table.time_format).get_columns()


def _with_films(
    batches: Iterator[tuple[Part, pl.DataFrame]], table: Interactions
) -> Iterator[tuple[Part, pl.DataFrame]]:
    """In the Netflix Prize files, a line such as `17:` names the film of the rows below it."""
    film = None
    is_title = pl.col(table.user).str.ends_with(":").fill_null(False)
    for part, batch in batches:
        named = pl.when(is_title).then(pl.col(table.user).str.strip_suffix(":")).forward_fill()
        batch = batch.with_columns(named.fill_null(pl.lit(film, pl.String)).alias(table.item))
        film = batch[table.item][-1] if len(batch) else film
        yield part, batch.filter(~is_title)
