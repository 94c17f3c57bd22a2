"""The conditions under `where`, each of which keeps some rows by one column.

For each batch, call `observe` with all its rows and then `keeps` with those that are still left.
After the last batch, `finish` warns of what looks like a mistake.
"""

import re

import polars as pl

from driftcal.config.datasets import BOOLEANS, Bounds
from driftcal.counting import first_few
from driftcal.datasets import quality
from driftcal.errors import DriftcalError
from driftcal.readers.data_warnings import add_warning
from driftcal.readers.numbers import NumberReader
from driftcal.readers.part import Part
from driftcal.readers.values import as_text

#: A message lists at most so many values.
_MOST_LISTED = 20


class OneOf:
    """Keeps the rows with one of some values, as `event: [cart, purchase]` does."""

    def __init__(self, column: str, values: list[str]) -> None:
        self.column = column
        self.values = values
        self._comparable_values = _comparable(pl.Series(values, dtype=pl.String)).to_list()
        #: Those of the comparable values that no row has had so far.
        self._unmatched = set(self._comparable_values)
        #: The first of the column's distinct values in sorted order, for messages.
        self._examples: list[str] = []
        self._rows_observed = self._rows_tested = self._blanks = 0

    @property
    def name(self) -> str:
        """The condition in words, as the table of preparation steps shows it."""
        return f"where {self.column}: {', '.join(self.values)}"

    def describe_column(self) -> str:
        """Return a clause such as "'event' holds 'buy', 'view'"."""
        listed = ", ".join(f"'{value}'" for value in self._examples[:_MOST_LISTED]) or "no value"
        more = " and more" if len(self._examples) > _MOST_LISTED else ""
        return f"'{self.column}' holds {listed}{more}"

    def observe(self, batch: pl.DataFrame, part: Part) -> None:
        """Record which values occur, also in the rows that another filter removes."""
        self._rows_observed += len(batch)
        distinct = as_text(batch[self.column], part).drop_nulls().unique()
        count = _MOST_LISTED + 1  # One more than is listed shows that there are more.
        self._examples = sorted({*self._examples, *distinct.bottom_k(count)})[:count]
        if self._unmatched:
            comparable = _comparable(distinct)
            self._unmatched -= set(comparable.filter(comparable.is_in(self._comparable_values)))

    def keeps(self, batch: pl.DataFrame, part: Part) -> pl.Series:
        """Return whether each row is kept. An empty cell is none of the values."""
        text = as_text(batch[self.column], part)
        self._rows_tested += len(text)
        self._blanks += text.null_count()
        return _comparable(text).is_in(self._comparable_values).fill_null(False)

    def finish(self) -> None:
        # A value like >0 that matches no row was meant as a bound.
        comparisons = [value for value in self._unmatched_values() if re.match(r"[<>]|!=", value)]
        if comparisons:
            raise DriftcalError(
                f"where: no row has the text '{min(comparisons)}' in '{self.column}'. To "
                f"compare, write {{{self.column}: {{above: 0}}}}, or use below or not"
            )
        self.warn(keeps_blanks=False)

    def warn(self, keeps_blanks: bool) -> None:
        """Warn of values that match no row, and of a column that is often blank."""
        if unmatched := self._unmatched_values():
            listed = first_few([f"'{value}'" for value in unmatched], _MOST_LISTED)
            add_warning(
                f"Under where, no row matches {listed}. The column {self.describe_column()}."
            )
        effect = f"which the setting where {'keeps' if keeps_blanks else 'leaves out'}"
        quality.check_blanks(
            self.column, self._blanks, self._rows_tested, self._rows_observed, effect
        )

    def _unmatched_values(self) -> list[str]:
        """Return the values that match no row, as the config spells them."""
        comparable = dict(zip(self.values, self._comparable_values, strict=True))
        unmatched = [value for value in comparable if comparable[value] in self._unmatched]
        # The config turns true into all its spellings, of which a column uses only one.
        for spellings in BOOLEANS.values():
            if set(spellings) <= set(self.values):
                none_matches = set(spellings) <= set(unmatched)
                unreported = spellings[1:] if none_matches else spellings
                unmatched = [value for value in unmatched if value not in unreported]
        return unmatched


class WithinBounds:
    """Keeps the rows that are `above` and `below` some numbers, and have no value under `not`."""

    def __init__(self, column: str, bounds: Bounds, decimal: str | None) -> None:
        self.column = column
        self.above, self.below = bounds.above, bounds.below
        self._has_bound = self.above is not None or self.below is not None
        self._excluded = OneOf(column, bounds.but)
        self._numbers = NumberReader(f"{column} value", decimal)

    @property
    def name(self) -> str:
        clauses = []
        if self.above is not None:
            clauses.append(f"above {self.above:.15g}")
        if self.below is not None:
            clauses.append(f"below {self.below:.15g}")
        if self._excluded.values:
            clauses.append(f"not {', '.join(self._excluded.values)}")
        return f"where {self.column}: {' and '.join(clauses)}"

    def describe_column(self) -> str:
        return self._excluded.describe_column()

    def observe(self, batch: pl.DataFrame, part: Part) -> None:
        self._excluded.observe(batch, part)

    def keeps(self, batch: pl.DataFrame, part: Part) -> pl.Series:
        """Return whether each row is kept. An empty cell is neither above nor below a number."""
        is_kept = ~self._excluded.keeps(batch, part)
        if not self._has_bound:
            return is_kept
        # An excluded value need not be a number.
        without_excluded = batch.with_columns(pl.when(is_kept).then(pl.col(self.column)))
        numbers = self._numbers.read(without_excluded, self.column, part)
        if self.above is not None:
            is_kept &= numbers > self.above
        if self.below is not None:
            is_kept &= numbers < self.below
        return is_kept.fill_null(False)

    def finish(self) -> None:
        self._numbers.finish()
        self._excluded.warn(keeps_blanks=not self._has_bound)


def condition_for(
    column: str, entry: list[str] | Bounds, decimal: str | None
) -> OneOf | WithinBounds:
    """Return the condition for a column's entry under `where`."""
    if isinstance(entry, list):
        return OneOf(column, entry)
    return WithinBounds(column, entry, decimal)


def _comparable(text: pl.Series) -> pl.Series:
    """Return text in a form in which Buy equals buy, and 1.0 equals 1."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace(r"^(-?\d+)\.0+$", "$1")
