"""Reading items' categories, and lists of items."""

import ast
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted, normalised
from driftcal.config.datasets import Categories, Items, Names
from driftcal.data import tables
from driftcal.data.columns import find
from driftcal.data.locate import Part, parts
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_CATEGORIES

_FLAGS = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}


def known_rows(table: Items, items: pl.Series) -> Iterator[tuple[Part, pl.DataFrame]]:
    """The file's rows about the log's items, with each item's position as `#item`."""
    places = items.alias("#id").to_frame().with_row_index("#item")
    examples: list[str] = []
    matched = 0
    for part in parts(table):
        for batch in tables.batches(part, table, table.wanted):
            batch = batch.with_columns(tables.as_text(batch[table.item], part).alias("#id"))
            examples = examples or batch["#id"].drop_nulls().head(3).to_list()
            batch = batch.join(places, on="#id", maintain_order="left")
            matched += len(batch)
            yield part, batch
    if not matched:
        raise DriftcalError(
            f"no item of {table.path} is in the log. Its '{table.item}' column has IDs like "
            f"{examples}, and the log has {items.head(3).to_list()}"
        )


def read(table: Categories, items: pl.Series) -> csr_array:
    """Items by categories. An item's weight of 1 is split evenly among its categories."""
    frames = [_pairs(batch, table, part) for part, batch in known_rows(table, items)]
    pairs = pl.concat(frames).filter(~pl.col("category").is_in([_key(n) for n in table.ignore]))
    count = pairs["category"].n_unique()
    if count == 0:
        raise DriftcalError(f"{table.path} gives none of the log's items a category")
    if count > MAX_CATEGORIES:
        raise DriftcalError(
            f"{table.path} has {count:,} categories, over the limit of {MAX_CATEGORIES:,}. "
            "Set categories.category to a coarser column, or check categories.split"
        )
    pairs = (
        pairs.with_columns(pl.col("category").rank("dense") - 1).unique().sort("item", "category")
    )
    return matrix(pairs["item"].to_numpy(), pairs["category"].to_numpy(), len(items))


def item_names(table: Names | None, items: pl.Series) -> pl.DataFrame | None:
    """The columns item and name. Of several names, an item gets its most frequent."""
    if table is None:
        return None
    rows = pl.concat(
        pl.DataFrame({"item": batch["#id"], "name": tables.as_text(batch[table.name], part)})
        for part, batch in known_rows(table, items)
    )
    return rows.drop_nulls().group_by("item").agg(pl.col("name").mode().sort().first())


def matrix(items: np.ndarray, categories: np.ndarray, item_count: int) -> csr_array:
    return normalised(from_sorted(items, categories, (item_count, int(categories.max()) + 1)))


def _pairs(batch: pl.DataFrame, table: Categories, part: Part) -> pl.DataFrame:
    pairs = []
    if isinstance(table.category, list):
        for name in table.category:
            flags = tables.as_text(batch[name], part).str.to_lowercase().fill_null("0")
            for item, line, flag in zip(batch["#item"], batch["#line"], flags, strict=True):
                if (on := _FLAGS.get(flag.removesuffix(".0"))) is None:
                    raise DriftcalError(
                        f"{part}, line {line}: '{name}' must be 0 or 1, not '{flag}'"
                    )
                pairs += [(item, _key(name))] * on
    else:
        found = tables.header(part, table, table.wanted)
        is_recbole_list = found[find(table.category, found, part)].strip().endswith(":token_seq")
        split = table.split or (" " if is_recbole_list else "|")
        # In the log's own file, an item's cell comes again with each of its rows.
        distinct = batch.unique(["#item", table.category], maintain_order=True)
        for item, cell in zip(distinct["#item"], distinct[table.category].to_list(), strict=True):
            pairs += [
                (item, key) for name in _within(cell, split, table.pattern) if (key := _key(name))
            ]
    return pl.DataFrame(pairs, {"item": pl.UInt32, "category": pl.String}, orient="row")


def _key(name: Any) -> str:
    """Letter case, spacing and the way an accent is stored make no new category."""
    text = " ".join(unicodedata.normalize("NFKC", "" if name is None else str(name)).split())
    return re.sub(r"^(\d+)\.0$", r"\1", text.casefold())


def _within(cell: Any, split: str, pattern: str | None) -> list[Any]:
    """With a pattern, its first group in each name, or all that it matches if it has none."""
    names = _names(cell, split)
    if not pattern:
        return names
    matches = (re.search(pattern, str(name).strip()) for name in names if name is not None)
    return [match[min(1, len(match.groups()))] for match in matches if match]


def _names(cell: Any, split: str) -> list[Any]:
    if isinstance(cell, dict):
        return [name for name, count in cell.items() if count]
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else [cell]
    if cell[0] + cell[-1] not in ("[]", "{}"):
        return cell.split(split)
    if re.fullmatch(r"\[('[^']*'\s+)+'[^']*'\]", cell):  # As NumPy prints an array.
        return re.findall(r"'([^']*)'", cell)
    try:
        value = ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return [name.strip(" '\"") for name in cell[1:-1].split(",") if name.strip() != "null"]
    return _names(value, split) if isinstance(value, dict) else list(value)
