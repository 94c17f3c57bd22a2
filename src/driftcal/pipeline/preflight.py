"""Checks before any job starts, and the hashes of raw files. Both are remembered between runs."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from driftcal.config.datasets import Interactions, Items
from driftcal.config.grids import ModelGrid
from driftcal.data import locate
from driftcal.errors import DriftcalError
from driftcal.files import canonical, digest, read_json, text_digest, write_json
from driftcal.models.registry import MODELS, import_path, model_class
from driftcal.pipeline.code import code_hash

STATE = Path(".snakemake", "driftcal")


def _remembered(key: Any, compute: Callable[[], Any]) -> Any:
    path = STATE / "checked" / f"{text_digest(canonical(key))}.json"
    with suppress(OSError, ValueError):
        return read_json(path)
    value = compute()
    with suppress(OSError):
        write_json(path, value)
    return value


def file_hash(path: Path) -> str:
    try:
        stat = path.stat()
        version = str(path.absolute()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        return str(_remembered(version, lambda: digest(path)))
    except OSError as error:
        raise DriftcalError(f"cannot read {path}: {error.strerror}") from None


def table_files(table: Interactions | Items) -> dict[str, str]:
    """Each of a table's files with its hash, once its columns are known to be there."""
    hashes = {str(path): file_hash(path) for path in locate.files(table)}
    _remembered([table.dump(), hashes], lambda: _check_columns(table))
    return hashes


def combined(hashes: dict[str, str]) -> str:
    """One hash for a table, since a command line has no room for thousands of parts."""
    return text_digest(canonical(hashes))


def _check_columns(table: Interactions | Items) -> None:
    from driftcal.data import columns, interactions, tables

    wanted = interactions.columns_read(table) if isinstance(table, Interactions) else table.wanted
    part = locate.parts(table)[0]
    found = tables.header(part, table, wanted)
    for name in wanted:
        columns.find(name, found, part)


def model(grid: ModelGrid) -> None:
    if grid.type not in MODELS:
        code = code_hash(None, (import_path(grid.type)[0],))
        _remembered([grid.type, code, sorted(grid.grid)], lambda: _check_signature(grid))
    elif (grid.needs_gpu or "torch" in grid.grid.get("engine", [])) and not find_spec("torch"):
        raise DriftcalError("device: cuda and engine: torch need torch: pip install torch")


def _check_signature(grid: ModelGrid) -> None:
    signature = inspect.signature(model_class(grid.type))
    try:
        signature.bind(**grid.grid)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no settings"
        raise DriftcalError(f"the model '{grid.type}' {error}. It takes: {takes}") from None
