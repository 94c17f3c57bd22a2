"""Hashes of the content of files. A large file is read again only after something wrote to it."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.files import digest
from driftcal.jobs.memo import remembered
from driftcal.readers import folders

#: A smaller file is hashed in about the time that it takes to look its hash up.
_REMEMBERED_BYTES = 2**18


class FileVersion(NamedTuple):
    """The facts about a file of which any write changes at least one."""

    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: str | Path) -> "FileVersion":
        stat = os.stat(path)  # noqa: PTH116  It is called for thousands of files.
        return cls(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def table_versions(table: Table) -> dict[str, FileVersion]:
    """Return the version of each file of one of the user's tables."""
    return {str(path): FileVersion.of(path) for path in folders.files(table)}


def table_hashes(table: Table) -> dict[str, str]:
    """Return the SHA-256 of each file of one of the user's tables."""
    try:
        versions = table_versions(table)
        return remembered(
            subject=["hashes", table.dump()],
            version=versions,
            compute=lambda: {path: digest(Path(path)) for path in versions},
        )
    except OSError as error:
        raise DriftcalError(f"cannot read {error.filename}: {error.strerror}") from None


def content_hash(path: str | Path) -> str:
    """Return the SHA-256 of a file under results/."""
    return _content_hash(str(path), FileVersion.of(path))


@functools.cache
def _content_hash(path: str, version: FileVersion) -> str:
    if version.size < _REMEMBERED_BYTES:
        return digest(Path(path))
    return remembered(["hash", path], version, lambda: digest(Path(path)))
