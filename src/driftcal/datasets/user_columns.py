"""Reading the file that gives each user a value, such as a country, in one or more columns."""

import polars as pl

from driftcal.config.segments import SegmentsFile
from driftcal.datasets.category_cells import normalised_category
from driftcal.datasets.id_tables import known_rows
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_OWN_SEGMENTS
from driftcal.readers.values import as_text


def read(table: SegmentsFile, users: pl.Series) -> pl.DataFrame:
    """Return a row for each of the log's users, with null where the file gives them no value."""
    cells_by_column: dict[str, list[pl.DataFrame]] = {column: [] for column in table.segment}
    for part, batch in known_rows(table, users):
        for column, cells in cells_by_column.items():
            values = as_text(batch[column], part)
            cells.append(pl.DataFrame({"user": batch["#user"], "value": values}).unique())
    columns = []
    for column, cells in cells_by_column.items():
        pairs = _in_one_spelling(pl.concat(cells).drop_nulls().unique())
        _check(pairs, users, column, table.path)
        no_values = pl.repeat(None, len(users), dtype=pl.String, eager=True).alias(column)
        columns.append(no_values.scatter(pairs["user"], pairs["value"]))
    segment_counts = {values.name: values.drop_nulls().n_unique() for values in columns}
    if sum(segment_counts.values()) > MAX_OWN_SEGMENTS:
        finest = max(segment_counts, key=lambda column: segment_counts[column])
        raise DriftcalError(
            f"{table.path} makes {sum(segment_counts.values()):,} segments, over the limit of "
            f"{MAX_OWN_SEGMENTS}. Put the values of '{finest}' into fewer groups"
        )
    return pl.DataFrame(columns)


def _in_one_spelling(pairs: pl.DataFrame) -> pl.DataFrame:
    """Give values that differ only in letter case or spacing the spelling that most users have."""
    counts = pairs["value"].value_counts().sort("count", "value", descending=[True, False])
    usual_spellings: dict[str, str] = {}
    spellings = {
        value: usual_spellings.setdefault(normalised_category(value), value)
        for value in counts["value"]
    }
    return pairs.with_columns(pl.col("value").replace(spellings)).unique().sort("user", "value")


def _check(pairs: pl.DataFrame, users: pl.Series, column: str, path: str) -> None:
    """Refuse a column that gives nobody a value, or gives someone two."""
    if pairs.is_empty():
        raise DriftcalError(f"{path} gives none of the log's users a value in '{column}'")
    ambiguous = pairs.filter(pl.col("user").is_duplicated())
    if not ambiguous.is_empty():
        user, first, second = users[ambiguous["user"][0]], *ambiguous["value"].head(2)
        raise DriftcalError(
            f"{path} gives the user '{user}' two values in '{column}': '{first}' and '{second}'. "
            "A user can be in only one segment of a column, so keep one row for each user"
        )
