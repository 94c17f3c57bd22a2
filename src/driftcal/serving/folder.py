"""A saved recommender: a folder of JSON, Parquet and NumPy arrays. docs/serving.md describes it.

Reading one unpickles nothing, and imports nothing from the folder. `recommender.json` has the hash
of each other file, so a folder that is cut short or mixed with another is refused.
"""

import hashlib
import io
import json
import tempfile
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pydantic import Field

from driftcal import __version__
from driftcal.components import is_importable
from driftcal.compute.arrays import Arrays, group_of, nested, sparse_from_arrays, sparse_to_arrays
from driftcal.config.base import Count, Settings, parse
from driftcal.config.datasets import Timezone
from driftcal.datasets.zones import TIME, from_microseconds
from driftcal.errors import DriftcalError
from driftcal.files import digest, write_arrays, write_json
from driftcal.models.registry import MODELS
from driftcal.protocols.samples.rows import SortedRows
from driftcal.serving.catalogue import ItemFacts
from driftcal.serving.file_names import MANIFEST, MODEL_FILES
from driftcal.serving.served_log import FittedLog
from driftcal.serving.setting import ServingSetting
from driftcal.serving.update_reader import CheckedRows, ReaderSettings

#: Raise it when an older release would misread a new folder, and keep reading the older ones.
#: Version 2 has added events, and the interval of refreshing.
FORMAT_VERSION = 2
_LATER_SCHEMA = pl.Schema(
    {
        "user": pl.String,
        "item": pl.String,
        "time": pl.Int64,
        "is_disliked": pl.Boolean,
        "event": pl.String,
    }
)


class Saved(NamedTuple):
    setting: ServingSetting
    #: How the rows of an update are read.
    reader_settings: ReaderSettings
    log: FittedLog
    #: The rows that have come since the fit. Loading takes them in again.
    later: CheckedRows
    #: What the model and the re-rankers have learned.
    arrays: Arrays


class _Manifest(Settings):
    format_version: Count
    #: The release that wrote the folder.
    driftcal: str
    #: For people: the times of the first and the last row of the fit, and of the last row of all.
    first_row: str
    last_fitted_row: str
    last_row: str
    timezone: Timezone
    setting: ServingSetting
    reader_settings: ReaderSettings
    #: What the numbers in the column `event` of rows.parquet stand for.
    event_names: list[str] = Field(default_factory=list)
    #: As in `ItemFacts`.
    fitted_item_count: int
    offers_others: bool
    sha256: dict[str, str]


def write(folder: Path, saved: Saved) -> None:
    """Write all files beside those of an earlier recommender, and only then replace those."""
    for name in saved.setting.custom_classes:
        if not is_importable(name):
            raise DriftcalError(
                f"cannot save a recommender with the class {name.partition(':')[2]}, because "
                "another process could not import it. Move it to a module, and fit again"
            )
    try:
        _refuse_other_files(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as name:
            drafts = Path(name)
            _write_data(drafts, saved)
            write_json(drafts / MANIFEST, _manifest(drafts, saved).dump())
            for file in MODEL_FILES:
                (drafts / file).replace(folder / file)
    except OSError as error:
        raise DriftcalError(f"cannot save the recommender to {folder}: {error}") from None


def _refuse_other_files(folder: Path) -> None:
    taken = [file for file in MODEL_FILES if (folder / file).exists()]
    if taken and MANIFEST not in taken:
        raise DriftcalError(
            f"{folder} holds no saved recommender, and saving one would replace its {taken[0]}. "
            "Choose another folder"
        )


def _write_data(folder: Path, saved: Saved) -> None:
    log, as_time = saved.log, pl.col("time").cast(TIME)
    columns = [name for name in _LATER_SCHEMA if name != "event" or log.event_names]
    rows = pl.DataFrame(
        {name: values for name, values in log.rows._asdict().items() if name in columns}
    )
    later_rows = pl.DataFrame(
        [pl.Series(name, getattr(saved.later, name), _LATER_SCHEMA[name]) for name in columns]
    )
    tables = {
        "users": log.users.to_frame(),
        "items": log.items.table,
        "rows": rows.with_columns(as_time),
        "later_rows": later_rows.with_columns(as_time),
    }
    for name, table in tables.items():
        table.write_parquet(folder / f"{name}.parquet")
    matrices = {"disliked": sparse_to_arrays(log.disliked)}
    if log.items.categories is not None:
        matrices["categories"] = sparse_to_arrays(log.items.categories)
    write_arrays(folder / "arrays.npz", nested(matrices | {"learned": saved.arrays}))


def _manifest(folder: Path, saved: Saved) -> _Manifest:
    log = saved.log
    first, last_fitted = int(log.rows.time.min()), int(log.rows.time.max())
    last = max([last_fitted, *saved.later.where(is_disliked=False).time])
    return _Manifest(
        format_version=FORMAT_VERSION,
        driftcal=__version__,
        first_row=from_microseconds(first, log.zone).isoformat(),
        last_fitted_row=from_microseconds(last_fitted, log.zone).isoformat(),
        last_row=from_microseconds(last, log.zone).isoformat(),
        timezone=log.zone,
        setting=saved.setting,
        reader_settings=saved.reader_settings,
        event_names=log.event_names,
        fitted_item_count=log.items.fitted_item_count,
        offers_others=log.items.offers_others,
        sha256={file: digest(folder / file) for file in MODEL_FILES if file != MANIFEST},
    )


def read(folder: Path) -> Saved:
    manifest = _read_manifest(folder)
    for name in manifest.setting.custom_classes:
        _refuse_code_within(folder, name)

    def table(name: str) -> pl.DataFrame:
        content = _checked_content(folder, f"{name}.parquet", manifest)
        return pl.read_parquet(content).with_columns(pl.col(TIME).to_physical())

    arrays = _read_arrays(folder, manifest)
    categories = group_of(arrays, "categories")
    items = ItemFacts(
        table=table("items"),
        fitted_item_count=manifest.fitted_item_count,
        categories=sparse_from_arrays(categories) if categories else None,
        offers_others=manifest.offers_others,
    )
    log = FittedLog(
        users=table("users")["user"],
        items=items,
        rows=SortedRows(**{column.name: column.to_numpy() for column in table("rows")}),
        disliked=sparse_from_arrays(group_of(arrays, "disliked")),
        zone=manifest.timezone,
        event_names=manifest.event_names,
    )
    later = CheckedRows(**table("later_rows").to_dict(as_series=False))
    return Saved(
        manifest.setting, manifest.reader_settings, log, later, group_of(arrays, "learned")
    )


def _read_manifest(folder: Path) -> _Manifest:
    if not (folder / MANIFEST).is_file():
        raise DriftcalError(
            f"{folder} is no saved recommender: it has no {MANIFEST}. Give the folder that save "
            "wrote, or a study's deploy/model after the target recommend"
        )
    try:
        content: Any = json.loads(_content(folder, MANIFEST))
    except ValueError:
        raise _damaged(folder, f"{MANIFEST} is cut short, or is not JSON") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise DriftcalError(
            f"{folder} has the format version {version}, which is newer than the {FORMAT_VERSION} "
            f"that driftcal {__version__} reads. Upgrade driftcal"
        )
    try:
        return parse(_Manifest, content)
    except DriftcalError as error:
        raise _damaged(folder, f"{MANIFEST} is wrong at {str(error).splitlines()[0]}") from None


def _read_arrays(folder: Path, manifest: _Manifest) -> Arrays:
    content = io.BytesIO(_checked_content(folder, "arrays.npz", manifest))
    try:
        with np.load(content, allow_pickle=False) as arrays:
            return dict(arrays)
    except ValueError:
        raise _damaged(folder, "arrays.npz holds something else than plain arrays") from None


def _checked_content(folder: Path, file: str, manifest: _Manifest) -> bytes:
    content = _content(folder, file)
    if hashlib.sha256(content).hexdigest() != manifest.sha256.get(file):
        raise _damaged(folder, f"{file} is cut short, or is not the one that was saved")
    return content


def _content(folder: Path, file: str) -> bytes:
    try:
        return (folder / file).read_bytes()
    except OSError as error:
        raise _damaged(folder, f"{file} cannot be read ({error.strerror})") from None


def _damaged(folder: Path, problem: str) -> DriftcalError:
    return DriftcalError(
        f"the recommender in {folder} is damaged: {problem}. Copy the whole folder again, or save "
        "it anew"
    )


def _refuse_code_within(folder: Path, import_path: str) -> None:
    """Look for the class's module, and for each package around it, without importing any."""
    module, _ = MODELS.locate(import_path)
    search_path = None
    for name in module.split("."):
        spec = PathFinder.find_spec(name, search_path)
        if spec is None:
            return  # Loading the class will say that it is missing.
        if spec.origin and Path(spec.origin).resolve().is_relative_to(folder.resolve()):
            raise DriftcalError(
                f"the class {import_path} would be imported from {spec.origin}, but loading runs "
                "no code from a recommender's folder. Keep that module outside it"
            )
        search_path = list(spec.submodule_search_locations or [])
