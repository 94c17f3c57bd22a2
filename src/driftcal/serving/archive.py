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


class ArchiveMetadata(BaseModel):
    """What it takes to measure a set of lists later. It is in the Parquet file's metadata."""

    #: The times of the first and the last row that the lists knew.
    first_row: datetime
    last_row: datetime
    # These are as in `ShippedChoice` and `ServingSetting`.
    expected: float | None
    description: str
    verdict_sha256: str
    window_size: str
    horizon: int
    repeats: Literal["mask", "allow"]
    target: list[str] | None = None
    test_rows: Literal["known_items", "all"] = "known_items"
    top_k: int

    @classmethod
    def of(cls, shipment: Shipment) -> "ArchiveMetadata":
        fields = shipment.choice.dump() | shipment.choice.setting.dump()
        return cls.model_validate(fields | shipment.dump())


class ArchivedLists(NamedTuple):
    path: Path
    metadata: ArchiveMetadata

    def read(self) -> pl.DataFrame:
        return storage.read(self.path)


def contents(folder: Path) -> list[ArchivedLists]:
    """Return the sets in the order in which they were shipped."""
    return [archived for _, path in _numbered_files(folder) if (archived := _open(path))]


def add(folder: Path, lists: pl.DataFrame, metadata: ArchiveMetadata) -> None:
    """Archive the lists, unless they are the last ones again."""
    last_number = 0
    if files := _numbered_files(folder):
        last_number, last_path = files[-1]
        last = _open(last_path)
        if last and last.metadata == metadata and last.read().equals(lists):
            return
    path = folder / f"{last_number + 1:04d}-{metadata.last_row.date()}.parquet"
    with atomic(path) as partial:
        lists.write_parquet(partial, metadata={_METADATA_KEY: metadata.model_dump_json()})


def _numbered_files(folder: Path) -> list[tuple[int, Path]]:
    matches = ((_NUMBERED.fullmatch(path.name), path) for path in folder.glob("*"))
    return sorted((int(match[1]), path) for match, path in matches if match)


def _open(path: Path) -> ArchivedLists | None:
    """Return None for a damaged file, with a warning. It must not stop this week's lists."""
    try:
        with path.open("rb") as file:
            text = pl.read_parquet_metadata(file)[_METADATA_KEY]
        return ArchivedLists(path, ArchiveMetadata.model_validate_json(text))
    except (pl.exceptions.PolarsError, OSError, KeyError, ValidationError):
        add_warning(f"{path} is damaged, or was not written by driftcal, so it cannot be measured.")
        return None
