"""A dataset's log and categories, from its files or synthetic. The rules and the API share this."""

from pathlib import Path

import polars as pl
from scipy.sparse import csr_array

from driftcal.config.datasets import Categories, Interactions, Synthetic
from driftcal.datasets import categories, interactions, synthetic
from driftcal.datasets.log import Log


def load_log(source: Interactions | Synthetic, zone: str, scratch: Path) -> Log:
    """Return the log. Its events are read lazily from files in `scratch`, which must stay."""
    if isinstance(source, Synthetic):
        return synthetic.generate(source, zone)
    return interactions.read(source, zone, scratch)


def load_categories(source: Categories | Synthetic, items: pl.Series) -> csr_array:
    """Return the log's items by categories."""
    if isinstance(source, Synthetic):
        return synthetic.item_categories(source)
    return categories.read(source, items)
