"""Reading the rows of an update as the dataset's own rows were read.

The readers take several milliseconds for any frame, which is longer than all the rest of an update.
So a step is skipped where a quick look shows that it would change nothing.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from typing import Any, Literal

import numpy as np
import polars as pl

from driftcal.config.datasets import Interactions
from driftcal.config.events import event_name
from driftcal.counting import counted
from driftcal.datasets import ids, times
from driftcal.datasets.cleaning import Cleaner
from driftcal.datasets.zones import localized_microseconds, to_microseconds
from driftcal.errors import DriftcalError
from driftcal.readers import data_warnings, frames, tables
from driftcal.readers.columns import column_index, find_present
from driftcal.readers.part import Part, frame_name
from driftcal.readers.values import as_text

_FRAME = frame_name("interactions")
#: An update must have a column for each of these that the dataset has.
_REQUIRED_ROLES = ("user", "item", "time", "event")
#: An ID that has no spaces to trim, and does not look like a float or a printed list.
_PLAIN_ID = re.compile(r"[\w-]+|[^\W\d]\S*")
_ISO_TIME = re.compile(r"[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?")
#: In microseconds, the start of the year 2. Earlier times are how some systems spell no date.
_EARLIEST_TIME = np.datetime64("0002-01-01", "us").astype(np.int64)


class ReaderSettings(Interactions):
    """How the dataset was read. Of its keys, those about files have no meaning here."""

    #: What comes first in a date such as 03/04/2025, if the log's own rows have shown that.
    date_order: Literal["day first", "month first", "year first"] | None = None


@dataclass
class CheckedRows:
    """Each field has a value for each row. IDs are text, and times are microseconds."""

    user: list[str] = field(default_factory=list)
    item: list[str] = field(default_factory=list)
    time: list[int] = field(default_factory=list)
    #: Whether the row's rating is below `min_rating`.
    is_disliked: list[bool] = field(default_factory=list)
    #: The name of the row's event. This list is empty if the log has no event column.
    event: list[str] = field(default_factory=list)

    def extend(self, rows: "CheckedRows") -> None:
        for name, values in vars(rows).items():
            getattr(self, name).extend(values)

    def where(self, is_disliked: bool) -> "CheckedRows":
        is_kept = [flag == is_disliked for flag in self.is_disliked]
        return CheckedRows(*(list(compress(values, is_kept)) for values in vars(self).values()))


class UpdateReader:
    def __init__(self, settings: ReaderSettings, zone: str) -> None:
        self.settings, self.zone = settings, zone
        self._settings_by_columns: dict[tuple[str, ...], ReaderSettings] = {}

    def read(self, frame: Any) -> CheckedRows:
        """Return the rows that the dataset would keep or count as dislikes, or raise an error."""
        columns = tuple(frames.column_names(frame, _FRAME))
        if columns not in self._settings_by_columns:
            self._settings_by_columns[columns] = self._settings_for(list(columns))
        settings = self._settings_by_columns[columns]
        only = settings.wanted if len(settings.wanted) < len(columns) else None
        rows = frames.to_polars(frame, _FRAME, only)
        if rows.is_empty():
            return CheckedRows()
        return self._if_clean(rows, settings) or self._cleaned(rows, settings)

    def _settings_for(self, columns: list[str]) -> ReaderSettings:
        """Return the settings under the frame's column names, less the conditions that it lacks."""
        by_role = self._columns_by_role(columns)
        # By its name in the dataset, each column that a condition may test.
        in_frame: dict[str, str | None] = {}
        in_frame |= find_present(list(self.settings.where), columns, _FRAME)
        in_frame |= {getattr(self.settings, role): column for role, column in by_role.items()}
        where = {
            in_frame[name]: condition
            for name, condition in self.settings.where.items()
            if in_frame.get(name)
        }
        min_rating = self.settings.min_rating if by_role["rating"] else None
        changes = {"path": _FRAME, "where": where, "min_rating": min_rating, **by_role}
        return self.settings.model_copy(update=changes)

    def _columns_by_role(self, columns: list[str]) -> dict[str, str | None]:
        """Return the frame's column for each role. Only that of the rating may be missing.

        A column may be named for its role, or as it is in the dataset. If the frame has all of the
        dataset's names, those come first: an export may have both `sku` and a title called `item`.
        """
        required_roles = [role for role in _REQUIRED_ROLES if getattr(self.settings, role)]
        required = [getattr(self.settings, role) for role in required_roles]
        has_dataset_names = len(find_present(required, columns, _FRAME)) == len(required)
        by_role = {}
        for role in (*required_roles, "rating"):
            name = getattr(self.settings, role)
            names = [name, role] if has_dataset_names else [role, name]
            present = find_present(names, columns, _FRAME) if name else {}
            if role in required_roles and not present:
                column_index(role, columns, _FRAME, advice="")  # It raises the error.
            by_role[role] = next(iter(present.values()), None)
        return by_role

    def _if_clean(self, rows: pl.DataFrame, settings: ReaderSettings) -> CheckedRows | None:
        """Return the rows as they are, or None if cleaning them might change or remove any."""
        if settings.where or settings.rating:
            return None
        users, items = (
            _plain_ids(rows.get_column(name)) for name in (settings.user, settings.item)
        )
        microseconds = self._plain_times(rows.get_column(str(settings.time)))
        events = _plain_ids(rows.get_column(settings.event)) if settings.event else []
        if not (users and items and microseconds) or events is None:
            return None
        names = list(map(event_name, events))
        return CheckedRows(users, items, microseconds, [False] * len(users), names)

    def _cleaned(self, frame: pl.DataFrame, settings: ReaderSettings) -> CheckedRows:
        [(part, batch)] = tables.batches(settings.with_frame(frame), settings.wanted)
        cleaner = Cleaner(settings)
        rows, removed = cleaner.split(batch, part)
        kept_count = len(rows)
        if removed["#is_disliked"].any():
            rows = pl.concat([rows, removed.filter("#is_disliked")], how="diagonal")
        _check_blanks(cleaner, has_rows=len(rows) > 0)
        if rows.is_empty():
            return CheckedRows()
        if kept_count:
            # Its warnings are about a whole log, such as a value under `where` that no row has.
            with data_warnings.collected():
                cleaner.finish()
        time = rows[str(settings.time)]
        events: list[str | None] = (
            as_text(rows[settings.event], part).to_list() if settings.event else []
        )
        return CheckedRows(
            user=_checked_ids(rows[settings.user], part),
            item=_checked_ids(rows[settings.item], part),
            time=self._plain_times(time) or self._parsed_times(time, rows["#line"]),
            is_disliked=[row >= kept_count for row in range(len(rows))],
            event=list(map(event_name, events)),
        )

    def _plain_times(self, column: pl.Series) -> list[int] | None:
        """Return the times if they are all typed, or all ISO 8601, and else None."""
        if column.has_nulls():
            return None
        if column.dtype == pl.String:
            return self._iso_times(column.to_list())
        if not isinstance(column.dtype, pl.Datetime | pl.Date):
            return None
        microseconds = column.to_numpy().astype("datetime64[us]").astype(np.int64)
        if microseconds.min() < _EARLIEST_TIME:
            return None
        if getattr(column.dtype, "time_zone", None) is None:
            microseconds = localized_microseconds(microseconds, self.zone)
        return microseconds.tolist()

    def _iso_times(self, texts: list[str]) -> list[int] | None:
        """Rows from another system may come in ISO 8601, whatever the dataset's files have."""
        has_other_meaning = (self.settings.time_format or "").startswith("%Y-%d")
        if has_other_meaning or not all(map(_ISO_TIME.fullmatch, texts)):
            return None
        with suppress(ValueError):  # Such as the 31st of April, which the readers will name.
            return [to_microseconds(datetime.fromisoformat(text), self.zone) for text in texts]
        return None

    def _parsed_times(self, column: pl.Series, lines: pl.Series) -> list[int]:
        zone, time_format = self.zone, self.settings.time_format
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            column = as_text(column, _FRAME)
        staged = pl.DataFrame([*times.stage(column, zone, time_format), lines.alias("line")])
        with_part = staged.lazy().with_columns(part=0)
        time, _ = times.parse(with_part, zone, time_format, [_FRAME], self.settings.date_order)
        return staged.select(time.to_physical()).to_series().to_list()


def _plain_ids(column: pl.Series) -> list[str] | None:
    """Return the IDs as text if they are integers, or text that the readers would not change."""
    if column.has_nulls():
        return None
    if column.dtype.is_integer():
        return list(map(str, column.to_list()))
    if column.dtype == pl.String:
        texts = column.to_list()
        if all(map(_PLAIN_ID.fullmatch, texts)):
            return texts
    return None


def _checked_ids(column: pl.Series, part: Part) -> list[str]:
    texts = ids.of_column(column, part)
    if plain := _plain_ids(texts):
        return plain
    ids.check_damage(texts.unique(), column.name, part)
    return texts.to_list()


def _check_blanks(cleaner: Cleaner, has_rows: bool) -> None:
    """Warn of rows that lack a value, which are left out. Refuse a frame that has no others."""
    blanks = cleaner.rows_without_a_value()
    if not blanks:
        return
    causes = ", ".join(f"{counted(count, 'row')} with {step}" for step, count in blanks.items())
    if not has_rows:
        raise DriftcalError(f"{_FRAME} has no rows to use: it has {causes}")
    data_warnings.add_warning(f"The update has left out {causes}.")
