"""A config that was given as a dict, written to files that `driftcal run` can read."""

import os
import re
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import polars as pl
import yaml

from driftcal.api import frame_tables
from driftcal.api.classes import named_study
from driftcal.components import Registry, is_importable
from driftcal.datasets import storage
from driftcal.errors import DriftcalError, at
from driftcal.files import write_text
from driftcal.paths import STATE
from driftcal.readers.frames import to_polars
from driftcal.readers.part import frame_name, place

#: Where the files lie within the working directory. Under results/, they would count as outputs.
_FOLDER = STATE / "from-python"


class WrittenConfig:
    """Making one writes the config as YAML, and each of its frames as a Parquet file."""

    def __init__(self, config: dict[str, Any], directory: Path) -> None:
        self._directory = directory
        self.path = directory / _FOLDER / "config.yaml"
        #: The modules of the config's classes, which the run must be able to import.
        self.modules: list[str] = []
        #: What messages call each frame, by the path of its file.
        self._frame_names: dict[str, str] = {}

        studies = {}
        for name, study in config["studies"].items():
            with at(f"studies.{name}"):
                is_settings = isinstance(study, dict)
                studies[name] = named_study(study, self._import_path) if is_settings else study
        try:
            plain = self._plain(config | {"studies": studies}, keys=())
            write_text(self.path, yaml.safe_dump(plain, sort_keys=False, allow_unicode=True))
        except OSError as error:
            raise DriftcalError(f"cannot write to {self.path.parent}: {error}") from None

    def with_frame_names(self, message: str) -> str:
        """Return a message of the run that speaks of each frame, and not of its file."""
        for file, name in self._frame_names.items():
            for line in re.findall(rf"{re.escape(file)}, line (\d+)", message):
                message = message.replace(place(file, int(line)), place(name, int(line)), 1)
            message = message.replace(file, name)
        return message

    def _import_path(self, registry: Registry, given: Any) -> str:
        kind = registry.name_of(given)
        module, _, name = kind.partition(":")
        if not is_importable(kind):
            raise DriftcalError(
                f"the {registry.noun} {name} exists only in this process, and a study runs in "
                "others. Move the class to the top level of a module, such as my_methods.py, and "
                "import it from there"
            )
        if isinstance(given, type) and kind not in registry.built_in:
            self.modules.append(module)
        return kind

    def _plain(self, value: Any, keys: tuple[str, ...]) -> Any:
        """Return the value as YAML can hold it. `keys` lead to it from the top of the config."""
        if keys and frame_tables.has_frame(value):
            with at(".".join(keys)):
                table = frame_tables.completed(keys[-1], value)
                value = table | {"path": self._write_frame(table["path"], keys)}
        if isinstance(value, dict):
            return {
                self._plain(key, keys): self._plain(entry, (*keys, str(key)))
                for key, entry in value.items()
            }
        if isinstance(value, list | tuple | range | pl.Series):
            return [self._plain(entry, keys) for entry in value]
        if isinstance(value, set | frozenset):
            return self._plain(sorted(value, key=str), keys)
        if isinstance(value, os.PathLike | date | np.datetime64):
            return str(value)
        if hasattr(value, "tolist"):  # NumPy's numbers and arrays, and pandas' series.
            return self._plain(value.tolist(), keys)
        if value is None or type(value) in (str, int, float, bool):
            return value
        raise DriftcalError(f"{'.'.join(keys)}: a config cannot hold {value!r}")

    def _write_frame(self, frame: Any, keys: tuple[str, ...]) -> str:
        """Return the path of the frame's file. Equal frames give equal bytes, so nothing reruns."""
        from pyarrow import ArrowException

        name = frame_name(keys[-1])
        path = _FOLDER / f"{quote('.'.join(keys), safe='')}.parquet"
        rows = to_polars(frame, name).cast({pl.Categorical: pl.String, pl.Enum: pl.String})
        try:
            storage.write(self._directory / path, [rows.rechunk()])
        except ArrowException as error:
            raise DriftcalError(f"{name} has a column that Parquet cannot hold: {error}") from None
        self._frame_names[str(path)] = name
        return str(path)
