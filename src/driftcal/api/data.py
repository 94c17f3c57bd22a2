"""Loading a dataset in a notebook."""

import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scipy.sparse import csr_array

from driftcal.config.base import parse
from driftcal.config.datasets import Dataset
from driftcal.datasets.loading import load_categories, load_log
from driftcal.datasets.log import Log
from driftcal.datasets.named_sources import locate
from driftcal.datasets.storage import collect
from driftcal.readers import data_warnings, download


@dataclass(repr=False)
class Data:
    """A dataset in memory."""

    settings: Dataset
    log: Log
    #: The log's items by categories.
    categories: csr_array | None


def load(**dataset: Any) -> Data:
    """Read a dataset, given by the keys of one entry under `datasets`."""
    if "path" in dataset:
        dataset["path"] = str(dataset["path"])
    settings = parse(Dataset, dataset)
    located = locate(settings)
    for wanted in located.downloads.values():
        if not Path(wanted.path).exists():
            download.fetch(wanted)
        elif wanted.checksum:
            download.require_checksum(wanted.path, wanted.checksum)
    log_source = settings.synthetic or located.interactions
    assert log_source is not None
    with tempfile.TemporaryDirectory() as scratch:
        log = load_log(log_source, settings.zone, Path(scratch))
        log.events = collect(log.events).lazy()
    categories = None
    with data_warnings.collected() as category_warnings:
        if category_source := settings.synthetic or located.categories:
            categories = load_categories(category_source, log.ids.items)
    warn(dict.fromkeys([*log.summary.get("warnings", []), *category_warnings]))
    return Data(settings, log, categories)


def warn(texts: Iterable[str]) -> None:
    """Raise Python warnings that point at the line which called the API."""
    for text in texts:
        warnings.warn(text, stacklevel=3)
