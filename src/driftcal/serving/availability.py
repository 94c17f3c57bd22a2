"""What shipped lists may not hold: items that are unavailable, and those that a user disliked."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from driftcal.compute.sparse import from_sorted
from driftcal.config.datasets import Items
from driftcal.config.forward import ForwardOptions
from driftcal.config.prepare import Step
from driftcal.counting import counted, first_few
from driftcal.datasets import ids
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect
from driftcal.errors import DriftcalError
from driftcal.protocols.samples.sample import Sample, places
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.readers import tables
from driftcal.readers.data_warnings import add_warning

#: A message quotes up to so many IDs.
_EXAMPLES = 5


def unavailable(options: ForwardOptions, with_ids: SampleWithIds) -> np.ndarray | None:
    """Return the sample's items that `available` does not name, or that `exclude` does."""
    if options.available is None and not options.exclude:
        return None
    is_offered = offered_items(options, with_ids)["is_offered"].to_numpy()
    return np.flatnonzero(~is_offered[with_ids.sample.item_codes])


def offered_items(options: ForwardOptions, with_ids: SampleWithIds) -> pl.DataFrame:
    """Return whether each `item` `is_offered`: the log's, and then others that those keys name."""
    items, codes = with_ids.ids.items, with_ids.sample.item_codes
    available = excluded = items.clear()
    if options.available is not None:
        available = _available(options.available, items, codes)
    if options.exclude:
        excluded = _excluded(options.exclude, items)
    table = pl.concat([items, available, excluded]).unique(maintain_order=True).to_frame("item")
    is_offered = ~pl.col("item").is_in(excluded.implode())
    if options.available is not None:
        is_offered &= pl.col("item").is_in(available.implode())
    table = table.with_columns(is_offered=is_offered)
    if not table["is_offered"].gather(codes).any():
        raise DriftcalError("available and exclude leave no item of the prepared log to offer")
    return table


def _available(available: Items | list[str], items: pl.Series, codes: np.ndarray) -> pl.Series:
    """Return the IDs as the log spells them. A warning counts those that the sample lacks."""
    named, positions = _named_items(available, items)
    is_in_sample = positions.is_in(codes.tolist()).fill_null(False)
    if not is_in_sample.any():
        source = "it" if isinstance(available, list) else available.path
        content = f"IDs like {_examples(named)}" if len(named) else "no IDs"
        raise DriftcalError(
            f"available leaves no item to offer: {source} has {content}, and the log has "
            f"{_examples(items.gather(codes))}"
        )
    not_in_sample = named.filter(~is_in_sample)
    if len(not_in_sample):
        add_warning(
            f"available names {counted(len(not_in_sample), 'item')} that cannot be shown, because "
            f"the log has no row to learn from: {_examples(not_in_sample)}."
        )
    return items.gather(positions).fill_null(named)


def _excluded(exclude: Items | list[str], items: pl.Series) -> pl.Series:
    """Return the IDs as the log spells them. A warning counts those that it lacks."""
    named, positions = _named_items(exclude, items)
    not_in_log = named.filter(positions.is_null())
    if len(not_in_log):
        add_warning(
            f"exclude names {counted(len(not_in_log), 'item')} that the log does not have in the "
            f"rows that are used: {_examples(not_in_log)}. A mistyped ID excludes nothing. The "
            f"log has IDs like {_examples(items.head(3))}."
        )
    return items.gather(positions).fill_null(named)


def _named_items(source: Items | list[str], items: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the distinct IDs of a list or a file, and each one's position in `items`, or null."""
    if isinstance(source, list):
        named = pl.Series(source, dtype=pl.String).unique(maintain_order=True)
        return named, ids.positions(named, items)
    batches = tables.batches(source, source.wanted)
    columns = [ids.of_column(batch[source.item], part) for part, batch in batches]
    named = pl.concat([items.clear(), *columns]).drop_nulls().unique(maintain_order=True)
    positions = ids.positions(named, items)
    # IDs that match nothing may have been damaged by a spreadsheet.
    unmatched = named.filter(positions.is_null())
    ids.check_damage(unmatched, source.item, source.path)
    unnamed = items.filter(~np.isin(np.arange(len(items)), positions.drop_nulls()))
    ids.check_zeros(unmatched, unnamed, source.item, source.path)
    return named, positions


def _examples(item_ids: pl.Series) -> str:
    return first_few([repr(item_id) for item_id in item_ids], _EXAMPLES)


def disliked(log: Log, steps: list[Step], sample: Sample) -> csr_array:
    """Return the sample's users by its items: what was rated below a `min_rating`, at any time."""
    pairs = collect(log.left_out.disliked)
    min_ratings = [step.min_rating for step in steps if step.min_rating is not None]
    if min_ratings:
        rated_low = log.events.filter(pl.col("rating") < max(min_ratings)).select("user", "item")
        pairs = pl.concat([pairs, collect(rated_low)], how="vertical_relaxed")
    pairs = pairs.unique().sort("user", "item")
    user = places(sample.user_codes, len(log.ids.users))[pairs["user"].to_numpy()]
    item = places(sample.item_codes, len(log.ids.items))[pairs["item"].to_numpy()]
    is_in_sample = (user >= 0) & (item >= 0)
    return from_sorted(user[is_in_sample], item[is_in_sample], sample.shape)
