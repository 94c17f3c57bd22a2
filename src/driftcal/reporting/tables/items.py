"""Tables with a row for each item, which a study and a shipment both have."""

import polars as pl

#: The rows of the table of most-shown items.
_MOST_SHOWN = 20


def most_shown(listed_items: pl.Series, list_count: int) -> pl.DataFrame:
    """Return the items that are in most lists, with the number and the share of those lists."""
    counts = listed_items.alias("item").value_counts(name="lists").cast({"lists": pl.Int64})
    top = counts.sort("lists", "item", descending=[True, False]).head(_MOST_SHOWN)
    return top.with_columns(share=top["lists"].to_numpy() / max(list_count, 1))


def with_names(table: pl.DataFrame, names: pl.DataFrame | None) -> pl.DataFrame:
    """Add the column `name` to a table of items. It is empty if the dataset has no names."""
    if names is None:
        return table.with_columns(name=pl.lit(None, pl.String))
    return table.join(names, on="item", how="left", maintain_order="left")
