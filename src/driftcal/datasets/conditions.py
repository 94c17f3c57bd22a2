"""The rows that a column's entry under `where` keeps."""

import re

import polars as pl

from driftcal.config.datasets import BOOLEANS, Bounds
from driftcal.datasets import quality
from driftcal.errors import DriftcalError
from driftcal.readers.notices import first_few, note
from driftcal.readers.numbers import NumberReader
from driftcal.readers.part import Part
from driftcal.readers.values import as_text

_EXAMPLES = 20


def _comparable(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.to_lowercase().str.replace(r"^(-?\d+)\.0+$", "$1")


class Condition:
    """It keeps the rows with one of some values. An empty cell is none of them."""

    keeps_blanks = False
    #: Whether a value like >0 that matches no row is an error, since a bound was meant.
    refuses_comparisons = True

    def __init__(self, column: str, values: list[str]) -> None:
        self.column, self.values = column, values
        #: The first of the column's distinct values in sorted order, for messages.
        self._seen: list[str] = []
        self._rows_read = self._rows = self._blanks = 0
        self._wanted = _comparable(pl.Series(values, dtype=pl.String)).to_list()
        self._unmatched = dict(zip(values, self._wanted, strict=True))

    @property
    def name(self) -> str:
        return f"where {self.column}: {', '.join(self.values)}"

    @property
    def examples(self) -> str:
        """A sentence on what the column holds."""
        listed = ", ".join(f"'{value}'" for value in self._seen[:_EXAMPLES]) or "no value"
        more = " and more" if len(self._seen) > _EXAMPLES else ""
        return f"'{self.column}' holds {listed}{more}"

    def observe(self, batch: pl.DataFrame, part: Part) -> None:
        """Note which values occur. It is given all rows, also those that another filter drops."""
        self._rows_read += len(batch)
        distinct = as_text(batch[self.column], part).drop_nulls().unique()
        self._seen = sorted({*self._seen, *distinct.bottom_k(_EXAMPLES + 1)})[: _EXAMPLES + 1]
        if self._unmatched:
            comparable = _comparable(distinct)
            found = set(comparable.filter(comparable.is_in(self._wanted)))
            self._unmatched = {
                value: wanted for value, wanted in self._unmatched.items() if wanted not in found
            }

    def keeps(self, batch: pl.DataFrame, part: Part) -> pl.Series:
        text = as_text(batch[self.column], part)
        self._rows, self._blanks = self._rows + len(text), self._blanks + text.null_count()
        return _comparable(text).is_in(self._wanted).fill_null(False)

    def finish(self) -> None:
        unmatched = self._values_without_rows()
        comparisons = [value for value in unmatched if re.match(r"[<>]|!=", value)]
        if comparisons and self.refuses_comparisons:
            raise DriftcalError(
                f"where: no row has the text '{min(comparisons)}' in '{self.column}'. To "
                f"compare, write {{{self.column}: {{above: 0}}}}, or use below or not"
            )
        if unmatched:
            listed = first_few([f"'{value}'" for value in unmatched], _EXAMPLES)
            note(f"Under where, no row matches {listed}. The column {self.examples}.")
        fate = f"which the setting where {'keeps' if self.keeps_blanks else 'leaves out'}"
        quality.check_blanks(self.column, self._blanks, self._rows, self._rows_read, fate)

    def _values_without_rows(self) -> list[str]:
        """The values that match no row. A true or false does if none of its spellings matches."""
        unmatched = list(self._unmatched)
        for spellings in BOOLEANS.values():
            if set(spellings) <= set(self.values):
                spare = spellings[1:] if set(spellings) <= set(unmatched) else spellings
                unmatched = [value for value in unmatched if value not in spare]
        return unmatched


class Bounded(Condition):
    """It keeps the other rows, within bounds. An empty cell is neither above nor below any."""

    refuses_comparisons = False

    def __init__(self, column: str, bounds: Bounds, decimal: str | None) -> None:
        super().__init__(column, bounds.but)
        self.numbers = NumberReader(f"{column} value", decimal)
        self.bounds = bounds.model_dump(exclude={"but"}, exclude_none=True)
        self.keeps_blanks = not self.bounds

    @property
    def name(self) -> str:
        parts = [f"{word} {bound:.15g}" for word, bound in self.bounds.items()]
        parts += [f"not {', '.join(self.values)}"] if self.values else []
        return f"where {self.column}: {' and '.join(parts)}"

    def keeps(self, batch: pl.DataFrame, part: Part) -> pl.Series:
        kept = ~super().keeps(batch, part)
        if self.bounds:
            unlisted = batch.with_columns(pl.when(kept).then(pl.col(self.column)))
            numbers = self.numbers.read(unlisted, self.column, part)
            for word, bound in self.bounds.items():
                kept &= numbers > bound if word == "above" else numbers < bound
        return kept.fill_null(False)

    def finish(self) -> None:
        self.numbers.finish()
        super().finish()


def condition(column: str, wanted: list[str] | Bounds, decimal: str | None) -> Condition:
    return (
        Condition(column, wanted) if isinstance(wanted, list) else Bounded(column, wanted, decimal)
    )
