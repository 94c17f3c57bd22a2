"""Reading the column that says what kind of event each row is."""

import polars as pl

from driftcal.config.events import BLANK, event_name
from driftcal.counting import first_few
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_EVENT_NAMES
from driftcal.readers.values import as_text

#: A message quotes up to so many names.
_EXAMPLES = 5


class EventReader:
    """It reads a column batch by batch, and collects the names that it has seen."""

    def __init__(self) -> None:
        self.names: list[str] = []
        #: The number of rows so far whose cell is empty.
        self.blanks = 0

    def read(self, column: pl.Series, source: object) -> pl.Series:
        """Return each row's event by its name."""
        text = as_text(column, source).fill_null(BLANK)
        name_by_spelling = {spelling: event_name(spelling) for spelling in text.unique()}
        self.names = sorted({*self.names, *name_by_spelling.values()})
        if len(self.names) > MAX_EVENT_NAMES:
            examples = first_few([f"'{name}'" for name in self.names], _EXAMPLES)
            raise DriftcalError(
                f"{source}: the event column '{column.name}' has at least {len(self.names):,} "
                f"different values, over the limit of {MAX_EVENT_NAMES}: {examples}. It should say "
                "what kind of event a row is, such as view or purchase. Name another column, or "
                "keep a few of its values with where"
            )
        events = text.replace_strict(name_by_spelling, return_dtype=pl.String)
        self.blanks += int((events == BLANK).sum())
        return events

    def codes(self, events: pl.Expr) -> pl.Expr:
        """Return each event's place in `self.names`, once all batches are read."""
        return events.cast(pl.Enum(self.names)).to_physical().cast(pl.UInt8)
