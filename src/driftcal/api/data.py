"""Loading a dataset in a notebook."""

import html
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from scipy.sparse import csr_array

from driftcal.api import frame_tables
from driftcal.config.base import parse
from driftcal.config.datasets import Dataset, Interactions, Table
from driftcal.counting import counted
from driftcal.datasets.categories import item_names, load_categories
from driftcal.datasets.loading import load_log
from driftcal.datasets.log import Log
from driftcal.datasets.named_sources import locate
from driftcal.datasets.storage import collect, row_count
from driftcal.errors import DriftcalError, suggest
from driftcal.readers import data_warnings, download
from driftcal.readers.data_warnings import warn
from driftcal.readers.part import frame_name

AnyTable = TypeVar("AnyTable", bound=Table)
_ROWS_SHOWN = 5


@dataclass(repr=False)
class Data:
    """A dataset in memory."""

    settings: Dataset
    #: How the log was read, also for a named source. A synthetic log has no such table.
    interactions: Interactions | None
    log: Log
    #: The log's items by categories.
    categories: csr_array | None
    #: The columns item and name.
    names: pl.DataFrame | None

    def __repr__(self) -> str:
        return f"<Data: {self._description()}>"

    def _repr_html_(self) -> str:
        ids, events = self.log.ids, self.log.events
        rows = collect(events.head(_ROWS_SHOWN).drop("part", "line", strict=False))
        rows = rows.with_columns(
            ids.users.gather(rows["user"]),
            ids.items.gather(rows["item"]),
            pl.col(pl.Datetime).dt.convert_time_zone(self.log.zone),
        )
        if "event" in rows:
            rows = rows.with_columns(event=pl.Series(self.log.event_names).gather(rows["event"]))
        return f"<p>{html.escape(self._description())}. The first rows:</p>{rows._repr_html_()}"

    def _description(self) -> str:
        """Return words such as '9 rows, 3 users, 4 items, from 2024-03-01 to 2024-03-31'."""
        ids, events = self.log.ids, self.log.events
        facts = [
            counted(row_count(events), "row"),
            counted(len(ids.users), "user"),
            counted(len(ids.items), "item"),
        ]
        if self.categories is not None:
            count = self.categories.shape[1]
            facts.append("1 category" if count == 1 else f"{count:,} categories")
        if self.settings.has_time:
            date = pl.col("time").dt.convert_time_zone(self.log.zone).dt.date()
            span = collect(events.select(first=date.min(), last=date.max())).cast(pl.String)
            facts.append(f"from {span['first'].item()} to {span['last'].item()}")
        if self.settings.prepare:
            facts.append("before the steps of prepare")
        return ", ".join(facts)


def load(interactions: Any = None, **dataset: Any) -> Data:
    """Read a dataset, given by the keys of one entry under `datasets`.

    A polars or pandas frame may stand for a table, or for its `path`. The keys of `interactions`
    may also stand beside it, as in `load(frame, user="customer")`.
    """
    dataset = _as_in_config(interactions, dataset)
    frames = {}
    for key in ("interactions", "categories", "names"):
        if frame_tables.has_frame(dataset.get(key)):
            keys = frame_tables.completed(key, dataset[key])
            frames[key] = keys["path"]
            dataset[key] = keys | {"path": frame_name(key)}
    settings = parse(Dataset, dataset)
    located = locate(settings)
    for wanted in located.downloads.values():
        if not Path(wanted.path).exists():
            download.fetch(wanted)
        elif wanted.checksum:
            download.require_checksum(wanted.path, wanted.checksum)

    def to_read(key: str, table: AnyTable | None) -> AnyTable | None:
        return table.with_frame(frames[key]) if table and key in frames else table

    log_source = settings.synthetic or to_read("interactions", located.interactions)
    assert log_source is not None
    with tempfile.TemporaryDirectory() as scratch:
        log = load_log(log_source, settings.zone, Path(scratch))
        log.events = collect(log.events).lazy()
    categories = None
    with data_warnings.collected() as item_warnings:
        if category_source := settings.synthetic or to_read("categories", located.categories):
            categories = load_categories(category_source, log.ids.items)
        names = item_names(to_read("names", settings.names), log.ids.items)
    warn(dict.fromkeys([*log.summary.get("warnings", []), *item_warnings]))
    return Data(settings, located.interactions, log, categories, names)


def _as_in_config(interactions: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of `load` as a dataset's keys, with those of the log in their table."""
    dataset = dict(arguments)
    if "path" in dataset:
        dataset["path"] = str(dataset["path"])
    if interactions is None:
        return dataset
    table = dict(interactions) if isinstance(interactions, dict) else {"path": interactions}
    if not (frame_tables.has_frame(table) or isinstance(table.get("path"), str | os.PathLike)):
        raise DriftcalError(
            "interactions must be a polars or pandas DataFrame, a path, or a dict that has one of "
            "those under 'path'"
        )
    valid = {*Dataset.model_fields, *Interactions.model_fields}
    for key in arguments:
        if key not in valid:
            raise DriftcalError(f"unknown key '{key}'. {suggest(key, valid)}")
        if key not in Dataset.model_fields:
            if key in table:
                raise DriftcalError(f"{key} is given both in interactions and beside it")
            table[key] = dataset.pop(key)
    return dataset | {"interactions": table}
