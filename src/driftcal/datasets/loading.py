"""A dataset's log, from its files or synthetic. The rules and the API share this."""

from pathlib import Path

from driftcal.config.datasets import Interactions, Synthetic
from driftcal.datasets import interactions, synthetic
from driftcal.datasets.log import Log


def load_log(source: Interactions | Synthetic, zone: str, scratch: Path) -> Log:
    """Return the log. Its events are read lazily from files in `scratch`, which must stay."""
    if isinstance(source, Synthetic):
        return synthetic.generate(source, zone)
    return interactions.read(source, zone, scratch)
