"""Reading a column of numbers, batch by batch, whichever mark they have for decimals."""

from dataclasses import dataclass

import polars as pl

from driftcal.errors import DriftcalError
from driftcal.readers.part import Part
from driftcal.readers.values import as_text, without_missing


def _without_thousands(text: pl.Series, mark: str) -> pl.Series:
    """Null where the mark does not stand between thousands, so that 4.5 never becomes 45."""
    is_grouped = text.str.contains(
        rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{2,3}})*[{mark}]\d{{3}}(\D|$)"
    )
    is_misplaced = text.str.contains(mark, literal=True) & ~is_grouped
    return text.str.replace_all(mark, "", literal=True).set(is_misplaced.fill_null(False), None)


@dataclass
class NumberReader:
    #: What a value is called in messages.
    noun: str
    decimal: str | None
    _doubt: str = ""
    _has_decimal_comma: bool = False

    def read(self, batch: pl.DataFrame, column: str, part: Part) -> pl.Series:
        given = without_missing(batch[column])
        if given.dtype.is_integer() or given.dtype in (pl.Float64, pl.Boolean):
            numbers = given.cast(pl.Float64)
        else:
            # By way of text, a float32 0.9 stays at the threshold 0.9 and not just below it.
            text = as_text(given, part)
            # A column of a numeric type has a decimal point, whatever the setting says.
            if self.decimal and not given.dtype.is_numeric():
                text = _without_thousands(text, "," if self.decimal == "." else ".")
            else:
                self._note_commas(batch, text, part)
            numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        unread = batch.filter(given.is_not_null() & ~numbers.is_finite().fill_null(False))
        if len(unread):
            value = str(unread[column][0])
            hint = ""
            if self.decimal and {",", "."} & set(value):
                hint = f" with decimal: '{self.decimal}'"
            elif {",", "."} <= set(value):
                hint = ". With marks for thousands, set decimal"
            place = f"{part}, line {unread['#line'][0]}"
            raise DriftcalError(f"{place}: the {self.noun} '{value}' is not a number{hint}")
        return numbers

    def _note_commas(self, batch: pl.DataFrame, text: pl.Series, part: Part) -> None:
        """1,234 is ambiguous unless some other value, such as 4,5, shows what a comma means."""
        either = text.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
        self._has_decimal_comma |= (text.str.contains(",", literal=True) & ~either).any()
        if not self._doubt and either.any():
            at = either.arg_true()[0]
            self._doubt = f"{part}, line {batch['#line'][at]}: the {self.noun} '{text[at]}'"

    def finish(self) -> None:
        if self._doubt and not self._has_decimal_comma:
            raise DriftcalError(
                f"{self._doubt} may be a decimal or thousands. Set decimal: ',' or decimal: '.'"
            )
