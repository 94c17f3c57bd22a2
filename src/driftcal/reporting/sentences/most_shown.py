"""The sentence on the item that is in the most lists."""

from collections.abc import Iterator

import polars as pl

from driftcal.reporting.wording import percent


def most_shown_item(most_shown: pl.DataFrame, which_lists: str) -> Iterator[str]:
    """Yield the sentence on the first row of the table most_shown, if it has one."""
    if most_shown.is_empty():
        return
    row = most_shown.row(0, named=True)
    is_tied = (most_shown["share"] == row["share"]).sum() > 1
    subject = "One of the most-shown items" if is_tied else "The most-shown item"
    item = repr(row["item"])
    if row["name"]:
        name_on_one_line = " ".join(row["name"].split())
        item += f" ({name_on_one_line})"
    yield f"{subject}, {item}, is in {percent(row['share'])} of {which_lists}."
