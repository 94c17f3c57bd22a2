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
from driftcal.config.base import as_list
from driftcal.config.datasets import Categories, Items, Names
from driftcal.datasets import ids, quality
from driftcal.errors import DriftcalError
from driftcal.limits import MAX_CATEGORIES
from driftcal.readers import tables
from driftcal.readers.columns import present
from driftcal.readers.part import Part
from driftcal.readers.values import as_text

_FLAGS = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}


def known_rows(table: Items, items: pl.Series) -> Iterator[tuple[Part, pl.DataFrame]]:
    """The file's rows about the log's items, with each item's position as `#item`."""
    matcher, others = ids.Matcher(items), [items.clear()]
    is_matched = np.zeros(len(items), bool)
    for part, batch in tables.batches(table, table.wanted):
        given = ids.of_column(batch[table.item], part)
        places = matcher.positions(given)
        others.append(given.filter(places.is_null()).drop_nulls().unique(maintain_order=True))
        batch = batch.with_columns(places.alias("#item")).drop_nulls("#item")
        is_matched[batch["#item"].to_numpy()] = True
        yield part, batch
    unmatched = pl.concat(others).unique(maintain_order=True)
    if is_matched.any() and not is_matched.all():
        ids.check(unmatched, table.item, table.path)
        ids.check_zeros(unmatched, items.filter(~is_matched), table.item, table.path)
    if not is_matched.any() and unmatched.is_empty():
        raise DriftcalError(f"{table.path} has no row with an ID in its '{table.item}' column")
    if not is_matched.any():
        raise DriftcalError(
            f"no item of {table.path} is in the log. Its '{table.item}' column has IDs like "
            f"{unmatched.head(3).to_list()}, and the log has {items.head(3).to_list()}"
        )


def read(table: Categories, items: pl.Series) -> csr_array:
    """Items by categories. An item's weight of 1 is split evenly among its categories."""
    split = table.split or _usual_split(table)
    frames = [_pairs(batch, table, part, split) for part, batch in known_rows(table, items)]
    pairs = pl.concat(frames).filter(~pl.col("category").is_in([_key(n) for n in table.ignore]))
    count = pairs["category"].n_unique()
    if count == 0:
        raise DriftcalError(f"{table.path} gives none of the log's items a category")
    if count > MAX_CATEGORIES:
        raise DriftcalError(
            f"{table.path} has {count:,} categories, over the limit of {MAX_CATEGORIES:,}. "
            "Set categories.category to a coarser column, or check categories.split"
        )
    if not (table.split or table.pattern or isinstance(table.category, list)):
        quality.check_categories(pairs["category"].unique().sort().to_list(), table.path)
    pairs = (
        pairs.with_columns(pl.col("category").rank("dense") - 1).unique().sort("item", "category")
    )
    return matrix(pairs["item"].to_numpy(), pairs["category"].to_numpy(), len(items))


def item_names(table: Names | None, items: pl.Series) -> pl.DataFrame | None:
    """The columns item and name. Of several names, an item gets its most frequent."""
    if table is None:
        return None
    rows = pl.concat(
        pl.DataFrame(
            {"item": items.gather(batch["#item"]), "name": as_text(batch[table.name], part)}
        )
        for part, batch in known_rows(table, items)
    )
    return rows.drop_nulls().group_by("item").agg(pl.col("name").mode().sort().first())


def matrix(items: np.ndarray, categories: np.ndarray, item_count: int) -> csr_array:
    return normalised(from_sorted(items, categories, (item_count, int(categories.max()) + 1)))


def _usual_split(table: Categories) -> str:
    """RecBole's lists have spaces."""
    found = tables.header(table, table.wanted)
    places = present(as_list(table.category), found, table.path).values()
    return " " if any(found[place].strip().endswith(":token_seq") for place in places) else "|"


def _pairs(batch: pl.DataFrame, table: Categories, part: Part, split: str) -> pl.DataFrame:
    pairs = []
    if isinstance(table.category, list):
        for name in table.category:
            flags = as_text(batch[name], part).str.to_lowercase().fill_null("0")
            for item, line, flag in zip(batch["#item"], batch["#line"], flags, strict=True):
                if (on := _FLAGS.get(flag.removesuffix(".0"))) is None:
                    raise DriftcalError(
                        f"{part}, line {line}: '{name}' must be 0 or 1, not '{flag}'"
                    )
                pairs += [(item, _key(name))] * on
    else:
        # In the log's own file, an item's cell comes again with each of its rows.
        if batch[table.category].dtype == pl.Binary:
            batch = batch.with_columns(as_text(batch[table.category], part))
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
    names = [_flat(name) for name in _names(cell, split)]
    if split != "|":
        names = [
            piece
            for name in names
            for piece in (name.split(split) if isinstance(name, str) else [name])
        ]
    if not pattern:
        return names
    matches = (re.search(pattern, str(name).strip()) for name in names if name is not None)
    return [match[min(1, len(match.groups()))] for match in matches if match]


def _flat(name: Any) -> Any:
    """A list within a list is a path down a tree of categories."""
    return " > ".join(map(str, name)) if isinstance(name, list | tuple) else name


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
