"""The rows that a column's entry under `where` keeps."""

import re

import polars as pl

from driftcal.config.datasets import Bounds
from driftcal.data import doubts
from driftcal.data.numbers import NumberReader
from driftcal.data.part import Part
from driftcal.data.values import as_text
from driftcal.errors import DriftcalError


def _comparable(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.to_lowercase().str.replace(r"^(-?\d+)\.0+$", "$1")


class Condition:
    """It keeps the rows with one of some values. An empty cell is none of them."""

    keeps_blanks = False

    def __init__(self, column: str, values: list[str]) -> None:
        self.column, self.values = column, values
        #: Some of the column's values, for messages.
        self.seen: set[str] = set()
        self._rows = self._blanks = 0
        self._comparisons = {value for value in values if re.match(r"[<>]|!=", value)}

    @property
    def name(self) -> str:
        return f"where {self.column}: {', '.join(self.values)}"

    def keeps(self, batch: pl.DataFrame, part: Part) -> pl.Series:
        text = as_text(batch[self.column], part)
        self._rows, self._blanks = self._rows + len(text), self._blanks + text.null_count()
        if len(self.seen) < 100:
            self.seen.update(text.drop_nulls().unique().sort().head(100))
        self._comparisons = {value for value in self._comparisons if value not in text}
        values = _comparable(pl.Series(self.values, dtype=pl.String))
        return _comparable(text).is_in(values.to_list()).fill_null(False)

    def finish(self) -> None:
        if self._comparisons:
            raise DriftcalError(
                f"where: no row has the text '{min(self._comparisons)}' in '{self.column}'. To "
                f"compare, write {{{self.column}: {{above: 0}}}}, or use below or not"
            )
        fate = f"which the setting where {'keeps' if self.keeps_blanks else 'leaves out'}"
        doubts.check_blanks(self.column, self._blanks, self._rows, fate)


class Bounded(Condition):
    """It keeps the other rows, within bounds. An empty cell is neither above nor below any."""

    def __init__(self, column: str, bounds: Bounds, decimal: str | None) -> None:
        super().__init__(column, bounds.but)
        self._comparisons, self.numbers = set(), NumberReader(f"{column} value", decimal)
        self.bounds = bounds.model_dump(exclude={"but"}, exclude_none=True)
        self.keeps_blanks = not self.bounds

    @property
    def name(self) -> str:
        parts = [f"{word} {bound:g}" for word, bound in self.bounds.items()]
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
