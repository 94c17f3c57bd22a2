"""Tables as CSV files, in which text stays text even for a spreadsheet."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from driftcal.files import write_text
from driftcal.reporting.tables.result_tables import SETTING

#: A function that returns the finished table of a given name.
TableLoader = Callable[[str], pl.DataFrame]

#: A spreadsheet takes a cell that starts with one of these signs for a formula.
_FORMULA_SIGNS = r"[=+\-@\t\r]"
#: The columns whose type cannot be told from their values, which may be empty or look like numbers.
_COLUMN_TYPES = {
    **dict.fromkeys(
        ("study", "dataset", "indistinguishable", "compared_with", "family"), pl.String
    ),
    **{name + side: dtype for name, dtype in SETTING.items() for side in ("", "_a", "_b")},
}


def is_formula(text: pl.Expr) -> pl.Expr:
    """Return whether a spreadsheet would run the text as a formula, which -5 is not."""
    is_number = text.cast(pl.Float64, strict=False).is_not_null()
    return text.str.contains(f"^{_FORMULA_SIGNS}") & ~is_number


def write_csv(path: Path, table: pl.DataFrame) -> None:
    write_text(path, csv_text(table))


def csv_text(table: pl.DataFrame) -> str:
    """Return the table, with an apostrophe before any text that would run as a formula."""
    text = pl.col(pl.String)
    table = table.with_columns(
        pl.when(is_formula(text)).then("'" + text).otherwise(text).name.keep()
    )
    lengths = pl.col("^length(_[ab])?$")
    table = table.with_columns(lengths.cast(pl.String).str.strip_suffix(".0"))
    return table.write_csv()


def read_csv(path: Path) -> pl.DataFrame:
    """Return the table. An empty column is taken for numbers, unless it is known to be text."""
    content = path.read_bytes()
    columns = pl.read_csv(content, n_rows=0, infer_schema=False).columns
    types = {name: _COLUMN_TYPES[name] for name in columns if name in _COLUMN_TYPES}
    table = pl.read_csv(content, schema_overrides=types, infer_schema_length=None)
    empty = [name for name in columns if name not in types and table[name].is_null().all()]
    return table.cast(dict.fromkeys(empty, pl.Float64))


def read_text_csv(path: Path) -> pl.DataFrame:
    """Return every cell as the text that it was before `write_csv`."""
    table = pl.read_csv(path.read_bytes(), infer_schema=False)
    return table.with_columns(pl.all().str.replace(f"^'({_FORMULA_SIGNS})", "$1"))
