"""Reading tables about the log's items: their categories and their names."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted, normalised
from driftcal.config.base import as_list
from driftcal.config.datasets import Categories, Names, Synthetic
from driftcal.datasets import quality, synthetic
from driftcal.datasets.category_cells import categories_in, normalised_category
from driftcal.datasets.id_tables import known_rows
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_CATEGORIES
from driftcal.readers import tables
from driftcal.readers.columns import find_present
from driftcal.readers.part import Part, place
from driftcal.readers.values import as_text

#: What the cells may say, where each category has a column of its own.
_FLAGS = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}


def load_categories(source: Categories | Synthetic, items: pl.Series) -> csr_array:
    """Return the log's items by categories, from a table or synthetic."""
    if isinstance(source, Synthetic):
        return matrix(np.arange(source.items), synthetic.category_of_items(source), source.items)
    return read(source, items)


def read(table: Categories, items: pl.Series) -> csr_array:
    """Return the log's items by categories, with the categories in the order of their names."""
    split = table.split or _default_split(table)
    frames = [_pairs(batch, table, part, split) for part, batch in known_rows(table, items)]
    ignored = [normalised_category(name) for name in table.ignore]
    pairs = pl.concat(frames).filter(~pl.col("category").is_in(ignored))
    _check_names(pairs["category"].unique().sort(), table)
    pairs = pairs.with_columns(pl.col("category").rank("dense") - 1)
    pairs = pairs.unique().sort("item", "category")
    return matrix(pairs["item"].to_numpy(), pairs["category"].to_numpy(), len(items))


def matrix(items: np.ndarray, categories: np.ndarray, item_count: int) -> csr_array:
    """Return items by categories, from sorted pairs. An item's categories share a weight of 1."""
    shape = (item_count, int(categories.max()) + 1)
    return normalised(from_sorted(items, categories, shape))


def item_names(table: Names | None, items: pl.Series) -> pl.DataFrame | None:
    """Return the columns item and name. Of several names, an item gets its most frequent."""
    if table is None:
        return None
    frames = []
    for part, batch in known_rows(table, items):
        names = as_text(batch[table.name], part)
        frames.append(pl.DataFrame({"item": items.gather(batch["#item"]), "name": names}))
    most_frequent = pl.col("name").mode().sort().first()
    return pl.concat(frames).drop_nulls().group_by("item").agg(most_frequent)


def _check_names(names: pl.Series, table: Categories) -> None:
    if names.is_empty():
        raise DriftcalError(f"{table.path} gives none of the log's items a category")
    if len(names) > MAX_CATEGORIES:
        raise DriftcalError(
            f"{table.path} has {len(names):,} categories, over the limit of {MAX_CATEGORIES:,}. "
            "Set categories.category to a coarser column, or check categories.split"
        )
    if not (table.split or table.pattern or isinstance(table.category, list)):
        quality.check_categories(names.to_list(), table.path)


def _default_split(table: Categories) -> str:
    """Return what separates the categories in a cell: a space in RecBole's files, and else |."""
    header = tables.header(table, table.wanted)
    stored_names = find_present(as_list(table.category), header, table.path).values()
    is_recbole = any(name.strip().endswith(":token_seq") for name in stored_names)
    return " " if is_recbole else "|"


def _pairs(batch: pl.DataFrame, table: Categories, part: Part, split: str) -> pl.DataFrame:
    """Return a row for each item, by its position, and each of its categories, by name."""
    if isinstance(table.category, list):
        pairs = _pairs_from_flags(batch, table.category, part)
    else:
        pairs = _pairs_from_cells(batch, table.category, part, split, table.pattern)
    return pl.DataFrame(list(pairs), {"item": pl.UInt32, "category": pl.String}, orient="row")


def _pairs_from_flags(
    batch: pl.DataFrame, columns: list[str], part: Part
) -> Iterator[tuple[int, str]]:
    """Each category is a column of 0 and 1, as in MovieLens 100K."""
    for column in columns:
        category = normalised_category(column)
        flags = as_text(batch[column], part).str.to_lowercase().fill_null("0")
        for item, line, flag in zip(batch["#item"], batch["#line"], flags, strict=True):
            is_set = _FLAGS.get(flag.removesuffix(".0"))
            if is_set is None:
                raise DriftcalError(f"{place(part, line)}: '{column}' must be 0 or 1, not '{flag}'")
            if is_set:
                yield item, category


def _pairs_from_cells(
    batch: pl.DataFrame, column: str, part: Part, split: str, pattern: str | None
) -> Iterator[tuple[int, str]]:
    """One column names each item's categories."""
    if batch[column].dtype == pl.Binary:
        batch = batch.with_columns(as_text(batch[column], part))
    # In the log's own file, an item's cell comes again with each of its rows.
    distinct = batch.unique(["#item", column], maintain_order=True)
    for item, cell in zip(distinct["#item"], distinct[column].to_list(), strict=True):
        for category in categories_in(cell, split, pattern):
            yield item, category
