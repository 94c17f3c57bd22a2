"""IDs as opaque text, which still match when a file has been through a float or a spreadsheet."""

from decimal import Decimal

import polars as pl

from driftcal.errors import DriftcalError
from driftcal.readers.notices import counted, note
from driftcal.readers.values import as_text

_WHOLE = r"^(-?(?:0|[1-9]\d*))\.0+$"
_FRACTION = r"^-?\d+\.\d*[1-9]\d*$"
#: As R, Python and Java print a float, with every digit that it has.
_EXACT_POWER = r"^[1-9](\.\d+)?e\+(0[5-9]|1[0-5])$|^[1-9]\.\d+E([7-9]|1[0-5])$"
_ROUNDED_POWER = (
    r"^[1-9]([.,]\d+)?E\+\d\d$|^[1-9](\.\d+)?e\+(1[6-9]|[23]\d)$|^[1-9]\.\d+[eE](1[6-9]|[23]\d)$"
)
_MONTHS = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = rf"^(\d\d?-{_MONTHS}|{_MONTHS}-\d\d)$"
_UUID = r"^(?i)\{?([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})\}?$"
_NESTED = r"""^\[\s*([\[{"']|\d+\s*[,\]])|^\{\s*["'][^"']*["']\s*:"""


def of_column(column: pl.Series, source: object) -> pl.Series:
    if (
        column.dtype.is_float()
        and (column.abs() > 2 ** (24 if column.dtype == pl.Float32 else 53)).any()
    ):
        note(
            f"The IDs in '{column.name}' are floats too large to hold every digit, so different "
            "ones may have become one. Export them as text or integers."
        )
    return as_text(column, source)


def restored(ids: pl.Series) -> pl.Series:
    """11.0 as 11, and 1e+05 as 100000. Beside an ID such as 1.5, a point is part of the text."""
    if ids.str.contains(_FRACTION).any():
        return ids
    return _whole(ids)


def _whole(ids: pl.Series) -> pl.Series:
    powers = map(Decimal, spelled := ids.filter(ids.str.contains(_EXACT_POWER)).unique())
    digits = {
        one: f"{power:.0f}" for one, power in zip(spelled, powers, strict=True) if power % 1 == 0
    }
    return ids.replace(digits).str.replace(_WHOLE, "$1")


def _key(ids: pl.Series) -> pl.Series:
    uuids = ids.str.replace(_UUID, "$1$2$3$4$5").str.to_lowercase()
    return uuids.zip_with(ids.str.contains(_UUID), _whole(ids).str.normalize("NFC"))


class Matcher:
    """Finds the log's IDs in another file: as they are, or as the same number, UUID or word."""

    def __init__(self, known: pl.Series) -> None:
        self.exact = known.alias("id").to_frame().with_row_index("place")
        self.alike = self.exact.with_columns(_key(self.exact["id"])).unique("id", keep="none")

    def positions(self, given: pl.Series) -> pl.Series:
        """Each given ID's place among the known ones, or null."""

        def found(ids: pl.Series, among: pl.DataFrame) -> pl.Series:
            return (
                ids.alias("id").to_frame().join(among, "id", "left", maintain_order="left")["place"]
            )

        places = found(given, self.exact)
        if places.has_nulls():
            places = places.fill_null(found(_key(given), self.alike))
        return places.cast(pl.Int64).alias(given.name)


def positions(given: pl.Series, known: pl.Series) -> pl.Series:
    return Matcher(known).positions(given)


def pieces(cells: pl.Series, separators: str) -> pl.Series:
    """Each cell as the list of its pieces, less the brackets and quotes around them.

    `separators` is the inside of a regular expression's character class.
    """
    stripped = pl.element().str.strip_chars(" [](){}\"'")
    return cells.str.extract_all(f"[^{separators}]+").list.eval(stripped.filter(stripped != ""))


def check(ids: pl.Series, column: str, source: object) -> None:
    """For distinct IDs. Those that a spreadsheet has changed cannot be restored, only reported."""

    def like(pattern: str) -> pl.Series:
        return ids.filter(ids.str.contains(pattern))

    if len(nested := like(_NESTED)) > len(ids) / 2:
        raise DriftcalError(
            f"{source}: the column '{column}' holds lists or nested objects, not single values, "
            f"such as {nested[0][:80]}. Export it with a row for each of them"
        )
    long, dates = like(r"^[1-9]\d{15,}$"), like(_DATE)
    is_cut = len(long) >= 5 and (long.str.contains(r"^\d{15}0+$").all() or _are_floats(long))
    signs = {
        "is in scientific notation, which drops digits": like(_ROUNDED_POWER),
        "has lost its digits after the 15th or so": long if is_cut else long.clear(),
        "has become a date": dates if len(dates) < len(ids) / 2 else dates.clear(),
    }
    for sign, ruined in signs.items():
        if len(ruined):
            note(
                f"A spreadsheet or a float seems to have changed {counted(len(ruined), 'ID')} in "
                f"'{column}' of {source}: '{ruined.sort()[0]}' {sign}. Different IDs may have "
                "become one. Export them again, as text."
            )


def _are_floats(long: pl.Series) -> bool:
    """Beyond 10¹⁷, a float holds at most one whole number in 16."""
    return all(
        len(one) > 17 and int(float(one)) == int(one) for one in long.head(50) if len(one) < 300
    )


def check_zeros(unmatched: pl.Series, known: pl.Series, column: str, source: object) -> None:
    """`unmatched` are a file's IDs that the log lacks, and `known` the log's that it lacks."""
    bare = known.filter(known.str.contains(r"^\d+$")).str.strip_chars_start("0")
    digits = unmatched.filter(unmatched.str.contains(r"^\d+$"))
    if len(near := digits.filter(digits.str.strip_chars_start("0").is_in(bare.implode()))):
        note(
            f"{counted(len(near), 'ID')} in '{column}' of {source}, such as '{near[0]}', would "
            "match the log's but for leading zeros, which a spreadsheet drops. They stay unmatched."
        )
