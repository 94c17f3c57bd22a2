"""The settings under `categories` and `names`, from the options and the files' columns."""

import argparse
import re
from itertools import islice
from typing import Any

import polars as pl

from driftcal.cli import column_names
from driftcal.cli.log_settings import without_unset
from driftcal.compute.sparse import row_sizes
from driftcal.config.base import parse
from driftcal.config.datasets import Categories, Table
from driftcal.datasets import categories as category_files
from driftcal.datasets.id_tables import known_rows
from driftcal.readers import tables
from driftcal.readers.columns import normalised_name
from driftcal.readers.formats import delimited
from driftcal.readers.formats.registry import format_of
from driftcal.readers.streams import open_text

#: What stands for no category, such as MovieLens's "(no genres listed)".
_PLACEHOLDER = re.compile(r"\(no [^()]+\)", re.IGNORECASE)
#: So many of a file's first lines must hold `::` for that to be its separator.
_SNIFFED_LINES = 20


def categories(
    options: argparse.Namespace, log_item_column: str, items: pl.Series
) -> dict[str, Any]:
    """Return the settings that read the file `--categories`. `items` are the log's item IDs."""
    encoding = options.category_encoding or options.encoding
    settings = without_unset(path=options.categories, encoding=encoding)
    settings |= _layout(parse(Table, settings), items)

    item, category = _item_and_category_columns(parse(Table, settings), options, log_item_column)
    settings |= without_unset(item=item, category=category, pattern=options.category_pattern)
    placeholders = _placeholders(parse(Categories, settings), category, items)
    if placeholders:
        settings["ignore"] = placeholders
    return settings


def category_coverage(settings: dict[str, Any], items: pl.Series) -> str:
    """Return the number of categories and of the items that have one, in words."""
    matrix = category_files.read(parse(Categories, settings), items)
    item_count, category_count = matrix.shape
    covered = int((row_sizes(matrix) > 0).sum())
    return f"{category_count:,}, on {covered:,} of the {item_count:,} items"


def names(categories: dict[str, Any] | None, interactions: dict[str, Any]) -> dict[str, Any] | None:
    """Return the settings that read the items' names from the category file, or else the log.

    A file serves if exactly one of its columns looks like a name.
    """
    for source in (categories, interactions):
        if source is None:
            continue
        file_settings = {key: source[key] for key in Table.model_fields if key in source}
        header = tables.header(parse(Table, file_settings), [source["item"]])
        name_columns = column_names.candidates("name", header)
        if len(name_columns) != 1:
            continue
        [column] = name_columns
        may_be_the_users_name = source is interactions and normalised_name(column) == "name"
        if not may_be_the_users_name:
            return file_settings | {"item": source["item"], "name": column}
    return None


def _layout(table: Table, items: pl.Series) -> dict[str, Any]:
    """Return `separator` and `columns` if the file needs them, as MovieLens's movies.dat does."""
    part = next(tables.parts(table))
    if format_of(part) is not delimited:
        return {}
    layout: dict[str, Any] = {}
    with open_text(part, table.encoding) as lines:
        if all("::" in line for line in islice(lines, _SNIFFED_LINES) if line.strip()):
            layout["separator"] = "::"
    columns = _columns_if_headerless(table.model_copy(update=layout), items)
    if columns:
        layout["columns"] = columns
    return layout


def _columns_if_headerless(table: Table, items: pl.Series) -> list[str] | None:
    """Return names for the columns by what they hold, or None if the file has a header."""
    first_row = tables.header(table, column_names.KNOWN)
    has_known_name = any(normalised_name(cell) in column_names.KNOWN for cell in first_row)
    if has_known_name or column_names.candidates("category", first_row):
        return None

    numbered = [f"column_{number}" for number in range(1, len(first_row) + 1)]
    _, rows = next(tables.batches(table.model_copy(update={"columns": numbered}), numbered))
    item = max(numbered, key=lambda column: rows[column].is_in(items.to_list()).sum())
    # A header would be the one row whose ID looks unlike the rest.
    first_row_is_data = rows[item][0] in items or rows[item].str.contains(r"^\d+$").all()
    if not first_row_is_data:
        return None

    # Names have the most distinct values, and categories the fewest.
    roles = {item: "item"}
    others = sorted(set(numbered) - {item}, key=lambda column: (rows[column].n_unique(), column))
    if others:
        roles[others[0]] = "category"
    if len(others) > 1:
        roles[others[-1]] = "name"
    return [roles.get(column, column) for column in numbered]


def _item_and_category_columns(
    table: Table, options: argparse.Namespace, log_item_column: str
) -> tuple[str, str]:
    header = tables.header(table, [*column_names.KNOWN, log_item_column])
    as_in_log = next((column for column in header if column.strip() == log_item_column), None)
    named_item = options.category_item or as_in_log
    item = column_names.choose("item", "--category-item", named_item, header, table.path)

    if options.category:
        # It may be the item column too, since a pattern can take part of an item's ID.
        named_category, choices = options.category, header
    else:
        choices = [column for column in header if column.strip() != item]
        named_category = choices[0] if len(choices) == 1 else None
    return item, column_names.choose("category", "--category", named_category, choices, table.path)


def _placeholders(table: Categories, column: str, items: pl.Series) -> list[str]:
    """Return the values in the category column that stand for no category."""
    values: set[str] = set()
    for _, rows in known_rows(table, items):
        cells = rows[column]
        if cells.dtype == pl.String:
            values.update(cells.drop_nulls().unique())
    return sorted(value for value in values if _PLACEHOLDER.fullmatch(value))
