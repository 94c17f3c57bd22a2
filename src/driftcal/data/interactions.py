"""Reading an interaction log."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import polars as pl

from driftcal.config.datasets import Interactions
from driftcal.data import parquet, tables, times
from driftcal.data.conditions import Condition
from driftcal.data.locate import Part, parts
from driftcal.data.log import Log
from driftcal.data.numbers import NumberReader
from driftcal.errors import DriftcalError

log = logging.getLogger(__name__)


def read(table: Interactions, zone: str, scratch: Path) -> Log:
    """The log's events stay lazy, and read from a file in `scratch`."""
    found = parts(table)
    reader = _Reader(table, zone)
    parquet.write(scratch / "staged.parquet", reader.stage(found))
    rows = parquet.scan(scratch / "staged.parquet")

    def refuse(row: dict[str, Any], problem: str) -> NoReturn:
        raise DriftcalError(f"{found[row['part']]}, line {row['line']}: {problem}")

    reader.ratings.finish()
    if table.time:
        value = times.interpret(rows, zone, table.time_format, refuse)
        rows = rows.with_columns(time=value).drop("time_number", "time_text")
    left, steps = reader.rows, [{"step": "read", "removed": 0, "rows": reader.rows}]
    for name, removed in reader.removed.items():
        left -= removed
        steps.append({"step": name, "removed": removed, "rows": left})
    return Log.encode(rows, {"timezone": zone, "parts": list(map(str, found)), "steps": steps})


def columns_read(table: Interactions) -> list[str]:
    """Netflix's files have no column for the film."""
    return [name for name in table.wanted if table.layout != "netflix" or name != table.item]


class _Reader:
    def __init__(self, table: Interactions, zone: str) -> None:
        self.table, self.zone = table, zone
        self.rows = 0
        self.removed: Counter[str] = Counter()
        self.conditions = [Condition(*one, table.decimal) for one in sorted(table.where.items())]
        self.ratings = NumberReader("rating", table.decimal)

    def stage(self, found: list[Part]) -> Iterator[pl.DataFrame]:
        for number, part in enumerate(found):
            batches = tables.batches(part, self.table, columns_read(self.table))
            if self.table.layout == "netflix":
                batches = _with_films(batches, self.table)
            for batch in batches:
                self.rows += len(batch)
                yield self._clean(
                    batch.with_columns(pl.lit(number, pl.UInt32).alias("#part")), part
                )
                log.info("%s: %d rows so far", part, self.rows)
        for condition in self.conditions:
            condition.finish()
        if self.rows == sum(self.removed.values()):
            causes = [f"{name} removed {count:,}" for name, count in self.removed.items() if count]
            causes += [f"'{one.column}' holds {sorted(one.seen)[:20]}" for one in self.conditions]
            raise DriftcalError(
                f"{self.table.path} has no rows to use. {'; '.join(causes)}".strip()
            )

    def _keep(self, batch: pl.DataFrame, step: str, kept: pl.Series) -> pl.DataFrame:
        left = batch.filter(kept)
        self.removed[step] += len(batch) - len(left)
        return left

    def _clean(self, batch: pl.DataFrame, part: Part) -> pl.DataFrame:
        table = self.table
        for condition in self.conditions:
            batch = self._keep(batch, condition.name, condition.keeps(batch, part))
        for role, name in (("user", table.user), ("item", table.item), ("time", table.time)):
            if name:
                batch = self._keep(batch, f"no {role}", batch[name].is_not_null())
        rating = None
        if table.rating:
            rating = self.ratings.read(batch, table.rating, part)
            if table.min_rating is not None:
                kept = (rating >= table.min_rating).fill_null(False)
                self.removed["no rating"] += rating.null_count()
                self.removed[f"min_rating: {table.min_rating:g}"] += int(
                    (rating < table.min_rating).sum()
                )
                batch, rating = batch.filter(kept), rating.filter(kept)
        columns = [
            tables.as_text(batch[table.user], part).alias("user"),
            tables.as_text(batch[table.item], part).alias("item"),
            batch["#part"].alias("part"),
            batch["#line"].alias("line"),
            *([] if rating is None else [rating.alias("rating")]),
        ]
        if table.time:
            column_values = batch[table.time]
            if column_values.dtype.is_nested():
                tables.as_text(column_values, part)
            columns += times.stage(column_values, self.zone, table.time_format).get_columns()
        return pl.DataFrame(columns)


def _with_films(batches: Iterator[pl.DataFrame], table: Interactions) -> Iterator[pl.DataFrame]:
    """In the Netflix Prize files, a line such as `17:` names the film of the rows below it."""
    film = None
    is_title = pl.col(table.user).str.ends_with(":").fill_null(False)
    for batch in batches:
        named = pl.when(is_title).then(pl.col(table.user).str.strip_suffix(":")).forward_fill()
        batch = batch.with_columns(named.fill_null(pl.lit(film, pl.String)).alias(table.item))
        film = batch[table.item][-1] if len(batch) else film
        yield batch.filter(~is_title)
