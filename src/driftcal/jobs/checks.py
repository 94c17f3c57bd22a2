"""Checks before any job starts, and the hashes of raw files. Both are remembered between runs."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftcal.config.datasets import Interactions, Items, Table
from driftcal.data import folders
from driftcal.errors import DriftcalError
from driftcal.files import canonical, digest, read_json, text_digest, write_json
from driftcal.paths import STATE


def remembered(key: Any, compute: Callable[[], Any]) -> Any:
    path = STATE / "checked" / f"{text_digest(canonical(key))}.json"
    with suppress(OSError, ValueError):
        return read_json(path)
    value = compute()
    with suppress(OSError):
        write_json(path, value)
    return value


def versions(table: Table) -> dict[str, tuple[int, ...]]:
    """For each of a table's files, what any write to it changes."""
    stats = {str(path): path.stat() for path in folders.files(table)}
    return {path: (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats.items()}


def file_hashes(table: Table) -> dict[str, str]:
    try:
        files = versions(table)
        return dict(remembered(files, lambda: {path: digest(Path(path)) for path in files}))
    except OSError as error:
        raise DriftcalError(f"cannot read {error.filename}: {error.strerror}") from None


def require_columns(table: Interactions | Items) -> None:
    def check() -> None:
        from driftcal.data import interactions, tables

        wanted = table.wanted if isinstance(table, Items) else interactions.columns_read(table)
        tables.require(table, wanted)

    remembered([table.dump(), file_hashes(table)], check)
