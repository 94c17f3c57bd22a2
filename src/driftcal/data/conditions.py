"""The rows that a column's entry under `where` keeps."""

import re

import polars as pl

from driftcal.config.datasets import Bounds
from driftcal.data import tables
from driftcal.data.locate import Part
from driftcal.data.numbers import NumberReader
from driftcal.errors import DriftcalError


def _comparable(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.to_lowercase().str.replace(r"^(-?\d+)\.0+$", "$1")


class Condition:
    def __init__(self, column: str, wanted: list[str] | Bounds, decimal: str | None) -> None:
        self.column, self.wanted = column, wanted
        self.numbers = NumberReader(f"{column} value", decimal)
        #: Some of the column's values, for messages.
        self.seen: set[str] = set()
        listed = wanted if isinstance(wanted, list) else []
        self._comparisons = {value for value in listed if re.match(r"[<>]|!=", value)}

    @property
    def name(self) -> str:
        if isinstance(self.wanted, list):
            return f"where {self.column}: {', '.join(self.wanted)}"
        bounds = {"above": self.wanted.above, "below": self.wanted.below}
        parts = [f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None]
        parts += [f"not {', '.join(self.wanted.but)}"] if self.wanted.but else []
        return f"where {self.column}: {' and '.join(parts)}"

    def keeps(self, batch: pl.DataFrame, part: Part) -> pl.Series:
        """An empty cell is none of any values, and neither above nor below any number."""
        text, wanted = tables.as_text(batch[self.column], part), self.wanted
        if len(self.seen) < 100:
            self.seen.update(text.drop_nulls().unique().sort().head(100))
        self._comparisons = {value for value in self._comparisons if value not in text}
        values = pl.Series(wanted if isinstance(wanted, list) else wanted.but, dtype=pl.String)
        is_listed = _comparable(text).is_in(_comparable(values).to_list()).fill_null(False)
        if isinstance(wanted, list):
            return is_listed
        kept = ~is_listed
        if wanted.above is not None or wanted.below is not None:
            unlisted = batch.with_columns(pl.when(kept).then(pl.col(self.column)))
            numbers = self.numbers.read(unlisted, self.column, part)
            kept &= numbers > wanted.above if wanted.above is not None else kept
            kept &= numbers < wanted.below if wanted.below is not None else kept
        return kept.fill_null(False)

    def finish(self) -> None:
        self.numbers.finish()
        if self._comparisons:
            raise DriftcalError(
                f"where: no row has the text '{min(self._comparisons)}' in '{self.column}'. To "
                f"compare, write {{{self.column}: {{above: 0}}}}, or use below or not"
            )
