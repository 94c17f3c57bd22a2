"""deploy/archive/: each set of lists that was shipped. It cannot be rebuilt, so it only grows."""

import re
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl
from pydantic import BaseModel, ValidationError

from driftcal.datasets import storage
from driftcal.files import atomic
from driftcal.readers.data_warnings import add_warning
from driftcal.serving.shipment import Shipment

#: A file's name starts with its number in the order of shipping, as in 0003-2025-04-01.parquet.
_NUMBERED = re.compile(r"(\d+)-.*\.parquet")
_METADATA_KEY = "driftcal"


class Promise(BaseModel):
    """What it takes to measure a set of lists later. It is in the Parquet file's metadata."""

    #: The time of the last row that the lists knew.
    shipped: datetime
    # These are as in `ShippedSetting` and `ServingSetting`.
    expected: float | None
    description: str
    verdict_sha256: str
    window_size: str
    horizon: int
    repeats: Literal["mask", "allow"]
    top_k: int

    @classmethod
    def of(cls, shipment: Shipment) -> "Promise":
        fields = shipment.shipped.dump() | shipment.shipped.setting.dump()
        return cls.model_validate(fields | {"shipped": shipment.last_row})


class ArchivedLists(NamedTuple):
    path: Path
    promise: Promise

    def read(self) -> pl.DataFrame:
        return storage.read(self.path)


def add(folder: Path, lists: pl.DataFrame, promise: Promise) -> list[ArchivedLists]:
    """Archive the lists, unless they are the last ones again. Return all sets, oldest first."""
    by_number = sorted(
        (int(match[1]), path)
        for path in folder.glob("*")
        if (match := _NUMBERED.fullmatch(path.name))
    )
    sets = [archived for _, path in by_number if (archived := _open(path))]
    if sets and sets[-1].promise == promise and sets[-1].read().equals(lists):
        return sets
    number = 1 + max((number for number, _ in by_number), default=0)
    path = folder / f"{number:04d}-{promise.shipped.date()}.parquet"
    with atomic(path) as partial:
        lists.write_parquet(partial, metadata={_METADATA_KEY: promise.model_dump_json()})
    return [*sets, ArchivedLists(path, promise)]


def _open(path: Path) -> ArchivedLists | None:
    """A damaged file of an earlier week should not keep this week's lists from being shipped."""
    try:
        with path.open("rb") as file:
            text = pl.read_parquet_metadata(file)[_METADATA_KEY]
        return ArchivedLists(path, Promise.model_validate_json(text))
    except (pl.exceptions.PolarsError, OSError, KeyError, ValidationError):
        add_warning(f"{path} is damaged, or was not written by driftcal, so it cannot be measured.")
        return None
