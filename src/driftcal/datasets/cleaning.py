"""Removing rows as a log is read: by `where`, for a missing value, and by `min_rating`."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from driftcal.config.datasets import Interactions
from driftcal.config.events import BLANK
from driftcal.datasets import quality
from driftcal.datasets.conditions import condition_for
from driftcal.datasets.events import EventReader
from driftcal.errors import DriftcalError
from driftcal.readers.numbers import NumberReader
from driftcal.readers.part import Part
from driftcal.readers.values import without_missing_times

_NO_RATING = "no rating"


class Cleaner:
    """Removes rows and counts them by step. Call `split` with each batch, and then `finish`."""

    def __init__(self, table: Interactions) -> None:
        self.table = table
        self.rows_read = 0
        #: By the name of each step, in their order, the number of rows that it has removed.
        self._removed: Counter[str] = Counter()
        self._conditions = [
            condition_for(column, entry, table.decimal)
            for column, entry in sorted(table.where.items())
        ]
        columns = {"no user": table.user, "no item": table.item, "no time": table.time}
        #: The columns that a row must have, by the name of the step that removes those without.
        self._required = {step: column for step, column in columns.items() if column}
        self._ratings = NumberReader("rating", table.decimal)
        self.events = EventReader()

    def split(self, batch: pl.DataFrame, part: Part) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the rows that are kept, and those that are removed.

        The kept ones gain `#rating` as a number and `#event` as a name, if the log has those. The
        removed ones gain `#is_disliked`, which is true if `min_rating` removed them for too low a
        rating.
        """
        self.rows_read += len(batch)
        batch = batch.with_row_index("#row")
        kept = self._drop_incomplete(self._apply_where(batch, part))
        if self.table.rating:
            ratings = self._ratings.read(kept, self.table.rating, part)
            kept = kept.with_columns(ratings.alias("#rating"))
        is_disliked = np.zeros(len(batch), bool)
        if (threshold := self.table.min_rating) is not None:
            kept = self._keep(kept, kept["#rating"].is_not_null(), _NO_RATING)
            is_low = kept["#rating"] < threshold
            is_disliked[kept["#row"].filter(is_low)] = True
            kept = self._keep(kept, ~is_low, f"min_rating: {threshold:.15g}")
        if self.table.event:
            events = self.events.read(kept[self.table.event], part)
            kept = kept.with_columns(events.alias("#event"))
        is_removed = np.ones(len(batch), bool)
        is_removed[kept["#row"]] = False
        return kept, batch.with_columns(pl.Series("#is_disliked", is_disliked)).filter(is_removed)

    def finish(self) -> None:
        """Make the checks that need all rows, and refuse a log of which none is left."""
        for condition in self._conditions:
            condition.finish()
        if self._removed.total() == self.rows_read:
            causes = [f"{step} removed {count:,}" for step, count in self._removed.items() if count]
            causes += [condition.describe_column() for condition in self._conditions]
            message = f"{self.table.path} has no rows to use. {'; '.join(causes)}"
            raise DriftcalError(message.strip())
        self._ratings.finish()

    def steps(self) -> list[dict[str, Any]]:
        """Return how many rows each step has removed, and how many it has left."""
        rows = self.rows_read
        steps = [{"step": "read", "removed": 0, "rows": rows}]
        for step, removed in self._removed.items():
            rows -= removed
            steps.append({"step": step, "removed": removed, "rows": rows})
        return steps

    def rows_without_a_value(self) -> dict[str, int]:
        """Return how many rows each step such as "no user" has removed, if it has removed any."""
        steps = (*self._required, _NO_RATING)
        return {step: self._removed[step] for step in steps if self._removed[step]}

    def warn_of_blanks(self) -> None:
        """Warn of a required column, or an event column, that is blank in many rows."""
        for step in self.steps():
            column = self._required.get(step["step"])
            if column is None:
                continue
            effect = "which are left out"
            if column == self.table.time:
                effect += ". A time like NULL or 0000-00-00 counts as blank"
            rows_tested = step["rows"] + step["removed"]
            quality.check_blanks(column, step["removed"], rows_tested, self.rows_read, effect)
        if self.table.event:
            rows_kept = self.rows_read - self._removed.total()
            effect = f"which count as the event {BLANK}"
            quality.check_blanks(
                self.table.event, self.events.blanks, rows_kept, self.rows_read, effect
            )

    def _apply_where(self, rows: pl.DataFrame, part: Part) -> pl.DataFrame:
        for condition in self._conditions:
            condition.observe(rows, part)
        for condition in self._conditions:
            rows = self._keep(rows, condition.keeps(rows, part), condition.name)
        return rows

    def _drop_incomplete(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.table.time:
            rows = rows.with_columns(without_missing_times(rows[self.table.time]))
        for step, column in self._required.items():
            rows = self._keep(rows, rows[column].is_not_null(), step)
        return rows

    def _keep(self, rows: pl.DataFrame, is_kept: pl.Series, step: str) -> pl.DataFrame:
        kept = rows.filter(is_kept)
        self._removed[step] += len(rows) - len(kept)
        return kept
