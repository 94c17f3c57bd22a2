"""IDs are opaque text, but a float or a spreadsheet may have changed them on the way.

A change that loses nothing, such as 11 to 11.0, is undone. Any other gets a warning.
"""

from decimal import Decimal
from functools import cached_property

import polars as pl

from driftcal.counting import counted
from driftcal.errors import DriftcalError
from driftcal.readers.data_warnings import add_warning
from driftcal.readers.values import as_text

#: Such as 11.0.
_WHOLE_FLOAT = r"^(-?(?:0|[1-9]\d*))\.0+$"
#: Such as 1.5.
_FRACTION = r"^-?\d+\.\d*[1-9]\d*$"
#: Such as 1e+05 and 1.2345678E7. R, Python and Java print these with every digit.
_EXACT_SCIENTIFIC = r"^[1-9](\.\d+)?e\+(0[5-9]|1[0-5])$|^[1-9]\.\d+E([7-9]|1[0-5])$"
#: Such as a spreadsheet's 5.90123E+12, or 1.2e+17, which is too large for a float to be exact.
_ROUNDED_SCIENTIFIC = (
    r"^[1-9]([.,]\d+)?E\+\d\d$|^[1-9](\.\d+)?e\+(1[6-9]|[23]\d)$|^[1-9]\.\d+[eE](1[6-9]|[23]\d)$"
)
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
#: Such as 3-Feb, which a spreadsheet makes of 3-2.
_DATE = rf"^(\d\d?-{_MONTH}|{_MONTH}-\d\d)$"
_UUID = r"^(?i)\{?([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})\}?$"
UUID_DIGITS = 32
#: The start of a list or an object that was printed as text.
_NESTED = r"""^\[\s*([\[{"']|\d+\s*[,\]])|^\{\s*["'][^"']*["']\s*:"""


def of_column(column: pl.Series, source: object) -> pl.Series:
    """Return a column of IDs as text, with a warning if its type may have merged some."""
    if column.dtype.is_float():
        largest_exact = 2**24 if column.dtype == pl.Float32 else 2**53
        if (column.abs() > largest_exact).any():
            add_warning(
                f"The IDs in '{column.name}' are floats too large to hold every digit, so "
                "different ones may have become one. Export them as text or integers."
            )
    return as_text(column, source)


def restored(ids: pl.Series) -> pl.Series:
    """Return 11.0 as 11 and 1e+05 as 100000, unless an ID like 1.5 shows that points are meant."""
    if ids.str.contains(_FRACTION).any():
        return ids
    return _floats_as_integers(ids)


def _floats_as_integers(ids: pl.Series) -> pl.Series:
    integers = {}
    for text in _matching(ids, _EXACT_SCIENTIFIC).unique():
        number = Decimal(text)
        if number % 1 == 0:
            integers[text] = f"{number:.0f}"
    return ids.replace(integers).str.replace(_WHOLE_FLOAT, "$1")


def _matching(ids: pl.Series, pattern: str) -> pl.Series:
    return ids.filter(ids.str.contains(pattern))


class Matcher:
    """Finds the log's IDs in another file: as they are, or as the same number, UUID or word."""

    def __init__(self, known: pl.Series) -> None:
        self._exact = known.alias("id").to_frame().with_row_index("position")

    @cached_property
    def _by_canonical_form(self) -> pl.DataFrame:
        """Known IDs that share a canonical form are left out, and so match only as they are."""
        canonical = self._exact.with_columns(_canonical(self._exact["id"]))
        return canonical.unique("id", keep="none")

    def positions(self, ids: pl.Series) -> pl.Series:
        """Return each ID's position among the known ones, or null."""
        positions = _look_up(ids, self._exact)
        if positions.has_nulls():
            positions = positions.fill_null(_look_up(_canonical(ids), self._by_canonical_form))
        return positions.cast(pl.Int64).alias(ids.name)


def positions(ids: pl.Series, known: pl.Series) -> pl.Series:
    """Return each ID's position among the `known` ones, or null."""
    return Matcher(known).positions(ids)


def _look_up(ids: pl.Series, index: pl.DataFrame) -> pl.Series:
    return ids.alias("id").to_frame().join(index, "id", "left", maintain_order="left")["position"]


def canonical_forms(ids: list[str]) -> list[str]:
    """Return the spelling by which `Matcher` compares each ID. It is quick for a few plain ones."""
    if all(map(_is_surely_canonical, ids)):
        return ids
    return _canonical(pl.Series(ids, dtype=pl.String)).to_list()


def _is_surely_canonical(text: str) -> bool:
    """Return whether the ID has no accent, is shorter than a UUID, and cannot be a float."""
    may_be_float = not text[:1].isalpha() and ("." in text or "+" in text)
    return text.isascii() and len(text) < UUID_DIGITS and not may_be_float


def _canonical(ids: pl.Series) -> pl.Series:
    """Return one spelling for each UUID, each whole number and each accented letter."""
    uuids = ids.str.replace(_UUID, "$1$2$3$4$5").str.to_lowercase()
    others = _floats_as_integers(ids).str.normalize("NFC")
    return uuids.zip_with(ids.str.contains(_UUID), others)


def split_cells(cells: pl.Series, separators: str) -> pl.Series:
    """Return each cell as the list of its pieces, less the brackets and quotes around them.

    `separators` is the inside of a regular expression's character class.
    """
    stripped = pl.element().str.strip_chars(" [](){}\"'")
    return cells.str.extract_all(f"[^{separators}]+").list.eval(stripped.filter(stripped != ""))


def check_damage(ids: pl.Series, column: str, source: object) -> None:
    """Refuse distinct IDs that are mostly lists, and warn of any that a spreadsheet has damaged."""
    nested = _matching(ids, _NESTED)
    if len(nested) > len(ids) / 2:
        raise DriftcalError(
            f"{source}: the column '{column}' holds lists or nested objects, not single values, "
            f"such as {nested[0][:80]}. Export it with a row for each of them"
        )
    for symptom, damaged in _damaged_ids(ids).items():
        if len(damaged):
            add_warning(
                f"A spreadsheet or a float seems to have changed {counted(len(damaged), 'ID')} in "
                f"'{column}' of {source}: '{damaged.sort()[0]}' {symptom}. Different IDs may have "
                "become one. Export them again, as text."
            )


def _damaged_ids(ids: pl.Series) -> dict[str, pl.Series]:
    """Return the IDs that look damaged, by their symptom in words."""
    damaged = {"is in scientific notation, which drops digits": _matching(ids, _ROUNDED_SCIENTIFIC)}
    long_numbers = _matching(ids, r"^[1-9]\d{15,}$")
    if len(long_numbers) >= 5 and _are_rounded(long_numbers):  # Fewer might look so by chance.
        damaged["has lost its digits after the 15th or so"] = long_numbers
    dates = _matching(ids, _DATE)
    if len(dates) < len(ids) / 2:  # If most IDs are dates, they are meant to be.
        damaged["has become a date"] = dates
    return damaged


def _are_rounded(long_numbers: pl.Series) -> bool:
    """Return whether all end in zeros after a spreadsheet's 15 digits, or all are exact floats."""
    if long_numbers.str.contains(r"^\d{15}0+$").all():
        return True
    # Beyond 10¹⁷, a float holds at most one whole number in 16. Beyond 10³⁰⁸, it overflows.
    sample = [digits for digits in long_numbers.head(50) if len(digits) < 300]
    return all(len(digits) > 17 and int(float(digits)) == int(digits) for digits in sample)


def check_zeros(
    only_in_file: pl.Series, only_in_log: pl.Series, column: str, source: object
) -> None:
    """Warn of a file's IDs that differ from the log's by nothing but leading zeros."""
    log_numbers = _matching(only_in_log, r"^\d+$").str.strip_chars_start("0")
    file_numbers = _matching(only_in_file, r"^\d+$")
    near_misses = file_numbers.filter(
        file_numbers.str.strip_chars_start("0").is_in(log_numbers.implode())
    )
    if len(near_misses):
        add_warning(
            f"{counted(len(near_misses), 'ID')} in '{column}' of {source}, such as "
            f"'{near_misses[0]}', would match the log's but for leading zeros, which a spreadsheet "
            "drops. They stay unmatched."
        )
