"""Reading a column of numbers, whether their decimal mark is a point or a comma."""

import polars as pl

from driftcal.errors import DriftcalError
from driftcal.readers.part import Part, place
from driftcal.readers.values import as_text, without_missing

#: A number such as 1,234, whose comma may mark decimals or thousands.
_AMBIGUOUS = r"^-?[1-9]\d{0,2},\d{3}$"


class NumberReader:
    """Reads one column. Call `read` with each batch, and then `finish`.

    `noun` is what messages call a value, such as "rating". `decimal` is the config's decimal mark.
    Without one, a comma is a decimal mark if some value, such as 4,5, can mean nothing else.
    """

    def __init__(self, noun: str, decimal: str | None) -> None:
        self.noun = noun
        self.decimal = decimal
        self._has_decimal_comma = False
        #: Where the first value like 1,234 is, in the words of a message.
        self._first_ambiguous: str | None = None

    def read(self, batch: pl.DataFrame, column: str, part: Part) -> pl.Series:
        """Return the column as floats. A missing value is null, and any other text is an error."""
        cells = without_missing(batch[column])
        if cells.dtype.is_integer() or cells.dtype in (pl.Float64, pl.Boolean):
            numbers = cells.cast(pl.Float64)
        else:
            numbers = self._by_way_of_text(cells, batch["#line"], part)
        unreadable = batch.filter(cells.is_not_null() & ~numbers.is_finite().fill_null(False))
        if len(unreadable):
            value = str(unreadable[column][0])
            raise DriftcalError(
                f"{place(part, unreadable['#line'][0])}: the {self.noun} '{value}' is not a "
                f"number{self._hint(value)}"
            )
        return numbers

    def finish(self) -> None:
        """Refuse a column in which no value has shown what its commas mean."""
        if self._first_ambiguous and not self._has_decimal_comma:
            raise DriftcalError(
                f"{self._first_ambiguous} may be a decimal or thousands. Set decimal: ',' or "
                "decimal: '.'"
            )

    def _by_way_of_text(self, cells: pl.Series, lines: pl.Series, part: Part) -> pl.Series:
        """Float32 comes this way too, so that its 0.9 is not just below a threshold of 0.9."""
        text = as_text(cells, part)
        # A column of a numeric type has a decimal point, whatever the setting says.
        if self.decimal and not cells.dtype.is_numeric():
            text = _without_thousands(text, mark="," if self.decimal == "." else ".")
        else:
            self._observe_commas(text, lines, part)
        return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)

    def _observe_commas(self, text: pl.Series, lines: pl.Series, part: Part) -> None:
        is_ambiguous = text.str.contains(_AMBIGUOUS)
        if (text.str.contains(",", literal=True) & ~is_ambiguous).any():
            self._has_decimal_comma = True
        if self._first_ambiguous is None and is_ambiguous.any():
            row = is_ambiguous.arg_true()[0]
            self._first_ambiguous = f"{place(part, lines[row])}: the {self.noun} '{text[row]}'"

    def _hint(self, value: str) -> str:
        if self.decimal and ("," in value or "." in value):
            return f" with decimal: '{self.decimal}'"
        if "," in value and "." in value:
            return ". With marks for thousands, set decimal"
        return ""


def _without_thousands(text: pl.Series, mark: str) -> pl.Series:
    """Remove the mark for thousands. A misplaced one gives null, so that 4.5 never becomes 45."""
    is_grouped = text.str.contains(
        rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{2,3}})*[{mark}]\d{{3}}(\D|$)"
    )
    is_misplaced = text.str.contains(mark, literal=True) & ~is_grouped
    return text.str.replace_all(mark, "", literal=True).set(is_misplaced.fill_null(False), None)
