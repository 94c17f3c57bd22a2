"""What shipped lists may not hold: items that are unavailable, and those that a user disliked."""

from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.config.datasets import Items, Step
from driftcal.datasets import ids
from driftcal.datasets.log import Log
from driftcal.datasets.parquet import collect
from driftcal.errors import DriftcalError
from driftcal.protocols.samples.sample import Sample, places
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.readers import tables
from driftcal.readers.notices import counted, first_few, note

_EXAMPLES = 5


def unavailable(options: Any, with_ids: SampleWithIds) -> np.ndarray | None:
    """The sample's items that `available` does not name, or that `exclude` does.

    A notice counts the IDs of `exclude` that the log lacks, and one those of `available` that the
    sample lacks.
    """
    if not (options.available or options.exclude):
        return None
    items, codes = with_ids.ids.items, with_ids.sample.item_codes
    is_barred = np.zeros(len(codes), bool)
    if options.available:
        given, found = _matched(options.available, items)
        is_barred |= ~np.isin(codes, found.drop_nulls())
        lacking = given.filter(~found.is_in(codes.tolist()).fill_null(False))
        if is_barred.all():
            held = f"IDs like {_examples(given)}" if len(given) else "no IDs"
            raise DriftcalError(
                f"available leaves no item to offer: {options.available.path} has {held}, and "
                f"the log has {_examples(items.gather(codes))}"
            )
        if len(lacking):
            note(
                f"available names {counted(len(lacking), 'item')} that cannot be shown, because "
                f"the log has no row to learn from: {_examples(lacking)}."
            )
    if options.exclude:
        given, found = _matched(options.exclude, items)
        is_barred |= np.isin(codes, found.drop_nulls())
        if len(unknown := given.filter(found.is_null())):
            note(
                f"exclude names {counted(len(unknown), 'item')} that the log does not have in the "
                f"rows that are used: {_examples(unknown)}. A mistyped ID excludes nothing. The "
                f"log has IDs like {_examples(items.head(3))}."
            )
    if is_barred.all():
        raise DriftcalError("available and exclude leave no item of the prepared log to offer")
    return np.flatnonzero(is_barred)


def _matched(listed: Items | list[str], items: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct IDs of a list or a file, and each one's position among `items`, or null."""
    if isinstance(listed, list):
        given = pl.Series(listed, dtype=pl.String).unique(maintain_order=True)
        return given, ids.positions(given, items)
    batches = tables.batches(listed, listed.wanted)
    columns = (ids.of_column(batch[listed.item], part) for part, batch in batches)
    given = pl.concat([items.clear(), *columns]).drop_nulls().unique(maintain_order=True)
    found = ids.positions(given, items)
    unmatched = given.filter(found.is_null())
    ids.check(unmatched, listed.item, listed.path)
    unnamed = items.filter(~np.isin(np.arange(len(items)), found.drop_nulls()))
    ids.check_zeros(unmatched, unnamed, listed.item, listed.path)
    return given, found


def _examples(given: pl.Series) -> str:
    return first_few(list(map(repr, given)), _EXAMPLES)


def disliked(log: Log, steps: list[Step], sample: Sample) -> csr_array:
    """The sample's users by its items: what was rated below a `min_rating`, at any time."""
    limits = [step.min_rating for step in steps if step.min_rating is not None]
    pairs = collect(log.left_out.disliked)
    if limits:
        low = log.events.filter(pl.col("rating") < max(limits)).select("user", "item")
        pairs = pl.concat([pairs, collect(low)], how="vertical_relaxed")
    pairs = pairs.unique().sort("user", "item")
    user = places(sample.user_codes, len(log.ids.users))[pairs["user"].to_numpy()]
    item = places(sample.item_codes, len(log.ids.items))[pairs["item"].to_numpy()]
    is_known = (user >= 0) & (item >= 0)
    return from_sorted(user[is_known], item[is_known], sample.shape)
