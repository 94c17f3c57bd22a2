"""Reading the rows of an update as the dataset's own rows were read."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from numbers import Number
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from driftcal.config.datasets import Interactions
from driftcal.counting import counted
from driftcal.datasets import ids, times
from driftcal.datasets.cleaning import Cleaner
from driftcal.datasets.zones import localized_microseconds
from driftcal.errors import DriftcalError
from driftcal.readers import data_warnings, frames, tables
from driftcal.readers.columns import column_index, find_present
from driftcal.readers.part import Part, frame_name
from driftcal.readers.values import as_text

_FRAME = frame_name("interactions")
_ROLES = ("user", "item", "time")
#: In microseconds, the start of the year 2. Earlier times are how some systems spell no date.
_EARLIEST_TIME = np.datetime64("0002-01-01", "us").astype(np.int64)


@dataclass
class CheckedRows:
    """Each field has a value for each row. IDs are text, and times are microseconds."""

    user: list[str] = field(default_factory=list)
    item: list[str] = field(default_factory=list)
    time: list[int] = field(default_factory=list)
    #: Whether the row's rating is below `min_rating`.
    is_disliked: list[bool] = field(default_factory=list)

    def extend(self, rows: "CheckedRows") -> None:
        for name, values in vars(rows).items():
            getattr(self, name).extend(values)

    def where(self, is_disliked: bool) -> "CheckedRows":
        is_kept = [flag == is_disliked for flag in self.is_disliked]
        return CheckedRows(*(list(compress(values, is_kept)) for values in vars(self).values()))


class RowReader:
    """`table` says how the dataset was read. Only its keys about columns and rows count here."""

    def __init__(self, table: Interactions, zone: str) -> None:
        self.table, self.zone = table, zone
        self._table_by_columns: dict[tuple[str, ...], Interactions] = {}

    def read(self, frame: Any) -> CheckedRows:
        """Return the rows that the dataset would keep or count as dislikes, or raise an error."""
        columns = tuple(frames.column_names(frame, _FRAME))
        if columns not in self._table_by_columns:
            self._table_by_columns[columns] = self._table_for(list(columns))
        table = self._table_by_columns[columns]
        only = table.wanted if len(table.wanted) < len(columns) else None
        rows = frames.to_polars(frame, _FRAME, only)
        if rows.is_empty():
            return CheckedRows()
        return self._as_they_are(rows, table) or self._cleaned(rows, table)

    def _table_for(self, columns: list[str]) -> Interactions:
        """Return the table under the frame's column names, less the conditions that it cannot test.

        A column may have the name of its role, such as user, or the name that it has in the
        dataset.
        """
        keys: dict[str, Any] = {"path": _FRAME}
        by_dataset_name = {}
        for role in (*_ROLES, "rating"):
            in_dataset = getattr(self.table, role)
            present = find_present([role, in_dataset], columns, _FRAME) if in_dataset else {}
            keys[role] = by_dataset_name[in_dataset] = next(iter(present.values()), None)
            if role in _ROLES and not present:
                column_index(role, columns, _FRAME, advice="")  # It raises the error.
        by_dataset_name = find_present(list(self.table.where), columns, _FRAME) | by_dataset_name
        keys["where"] = {
            by_dataset_name[column]: condition
            for column, condition in self.table.where.items()
            if by_dataset_name.get(column)
        }
        if not keys["rating"]:
            keys["min_rating"] = None
        return self.table.model_copy(update=keys)

    def _as_they_are(self, rows: pl.DataFrame, table: Interactions) -> CheckedRows | None:
        """Return the rows if cleaning would change nothing. It takes longer than a whole update."""
        assert table.time is not None
        user, item, time = (rows.get_column(name) for name in (table.user, table.item, table.time))
        users, items = _plain_ids(user), _plain_ids(item)
        has_conditions = table.where or table.rating
        if has_conditions or not (users and items) or time.has_nulls():
            return None
        if not isinstance(time.dtype, pl.Datetime):
            return None
        microseconds = time.to_numpy().astype("datetime64[us]").astype(np.int64)
        if microseconds.min() < _EARLIEST_TIME:
            return None
        if time.dtype.time_zone is None:
            microseconds = localized_microseconds(microseconds, self.zone)
        return CheckedRows(users, items, microseconds.tolist(), [False] * len(users))

    def _cleaned(self, frame: pl.DataFrame, table: Interactions) -> CheckedRows:
        [(part, batch)] = tables.batches(table.with_frame(frame), table.wanted)
        cleaner = Cleaner(table)
        kept, removed = cleaner.split(batch, part)
        disliked = removed.filter("#is_disliked")
        _check_blanks(cleaner, has_rows=len(kept) + len(disliked) > 0)
        if len(kept):
            # Its warnings are about a whole log, such as a value under `where` that no row has.
            with data_warnings.collected():
                cleaner.finish()
        rows = pl.concat(
            [kept.with_columns(pl.lit(False).alias("#is_disliked")), disliked], how="diagonal"
        )
        if rows.is_empty():
            return CheckedRows()
        users, items = (_checked_ids(rows[name], part) for name in (table.user, table.item))
        return CheckedRows(users, items, self._times(rows, table), rows["#is_disliked"].to_list())

    def _times(self, rows: pl.DataFrame, table: Interactions) -> list[int]:
        """Rows that come from another system need not spell times as the dataset's files do."""
        assert table.time is not None
        column, lines = rows[table.time], rows["#line"]
        try:
            return _parsed_times(column, lines, self.zone, table.time_format)
        except DriftcalError:
            if table.time_format:
                with suppress(DriftcalError):
                    return _parsed_times(column, lines, self.zone, None)
            raise


def given_ids(given: Any, argument: str) -> list[str]:
    """Return the IDs that a caller has passed, whether one or many, as the log spells them."""
    if frames.is_frame(given):
        raise DriftcalError(f"{argument} takes IDs, not a frame: pass one of its columns")
    is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    texts = []
    for value in [given] if is_one else given:
        if isinstance(value, bytes):
            value = as_text(pl.Series([value]), argument).item()
        is_number = isinstance(value, Number) and not isinstance(value, bool) and value == value
        if not (isinstance(value, str | UUID) or is_number):
            raise DriftcalError(f"{argument} must hold IDs, as text or numbers, not {value!r}")
        texts.append(str(value).removesuffix(".0") if is_number else str(value).strip())
    return texts


def _plain_ids(column: pl.Series) -> list[str] | None:
    """Return the IDs as text if they are integers, or text that the readers would not change."""
    if column.has_nulls():
        return None
    if column.dtype.is_integer():
        return list(map(str, column.to_list()))
    if column.dtype == pl.String:
        texts = column.to_list()
        if all(text.replace("-", "a").replace("_", "a").isalnum() for text in texts):
            return texts
    return None


def _checked_ids(column: pl.Series, part: Part) -> list[str]:
    texts = ids.of_column(column, part)
    if plain := _plain_ids(texts):
        return plain
    ids.check_damage(texts.unique(), column.name, part)
    return ids.restored(texts).to_list()


def _check_blanks(cleaner: Cleaner, has_rows: bool) -> None:
    """Warn of rows that lack a value, which are left out. Refuse a frame that has no others."""
    blanks = [
        step for step in cleaner.steps() if step["step"].startswith("no ") and step["removed"]
    ]
    if not blanks:
        return
    causes = ", ".join(f"{counted(step['removed'], 'row')} with {step['step']}" for step in blanks)
    if not has_rows:
        raise DriftcalError(f"{_FRAME} has no rows to use: it has {causes}")
    data_warnings.add_warning(f"The update has left out {causes}.")


def _parsed_times(
    column: pl.Series, lines: pl.Series, zone: str, time_format: str | None
) -> list[int]:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        column = as_text(column, _FRAME)
    staged = pl.DataFrame([*times.stage(column, zone, time_format), lines.alias("line")])
    if staged["time"].has_nulls():
        time = times.parse(staged.lazy().with_columns(part=0), zone, time_format, [_FRAME])
        staged = staged.with_columns(time=time)
    return staged["time"].to_physical().to_list()
