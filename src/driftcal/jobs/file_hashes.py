"""Checks before any job starts, and the hashes of files. Both are remembered between runs."""

import functools
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from driftcal.config.datasets import Interactions, Items, Table
from driftcal.errors import DriftcalError
from driftcal.files import canonical, digest, read_json, text_digest, write_json
from driftcal.paths import STATE
from driftcal.readers import folders

#: A smaller file is hashed in about the time that it takes to look its hash up.
_REMEMBERED_BYTES = 2**18


def remembered(key: Any, compute: Callable[[], Any]) -> Any:
    path = STATE / "checked" / f"{text_digest(canonical(key))}.json"
    with suppress(OSError, ValueError):
        return read_json(path)
    value = compute()
    with suppress(OSError):
        write_json(path, value)
    return value


class Version(NamedTuple):
    """What any write to a file changes."""

    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: str | Path) -> "Version":
        stat = os.stat(path)  # noqa: PTH116  It is called for thousands of files.
        return cls(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def versions(table: Table) -> dict[str, Version]:
    return {str(path): Version.of(path) for path in folders.files(table)}


def content_hash(result: str) -> str:
    """The SHA-256 of a file under results/. A large one is read again only after a write."""
    return _content_hash(result, Version.of(result))


@functools.cache
def _content_hash(result: str, version: Version) -> str:
    if version.size < _REMEMBERED_BYTES:
        return digest(Path(result))
    memo = STATE / "hashes" / f"{result}.json"
    with suppress(OSError, ValueError):
        remembered_version, sha256 = read_json(memo)
        if remembered_version == list(version):
            return str(sha256)
    sha256 = digest(Path(result))
    with suppress(OSError):
        write_json(memo, [version, sha256])
    return str(sha256)


def file_hashes(table: Table) -> dict[str, str]:
    try:
        files = versions(table)
        return dict(remembered(files, lambda: {path: digest(Path(path)) for path in files}))
    except OSError as error:
        raise DriftcalError(f"cannot read {error.filename}: {error.strerror}") from None


def require_columns(table: Interactions | Items) -> None:
    def check() -> None:
        from driftcal.datasets import interactions
        from driftcal.readers import tables

        wanted = table.wanted if isinstance(table, Items) else interactions.columns_read(table)
        tables.require(table, wanted)

    remembered([table.dump(), file_hashes(table)], check)
