"""Fetching a publisher's file, and checking one that was put in its place."""

import gzip
import zipfile
import zlib
from pathlib import Path

from driftcal.data.locate import Download
from driftcal.errors import DriftcalError
from driftcal.files import atomic, digest


def fetch(download: Download) -> None:
    import pooch

    target = Path(download.path)
    pooch.get_logger().setLevel("WARNING")
    try:
        with atomic(target) as partial:
            downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 20, timeout=60)
            downloader(download.url, str(partial), None)
            _check(partial, download)
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise DriftcalError(
            f"the download of {download.url} failed: {error}\n"
            f"Run again, or fetch that file yourself and put it at {target.absolute()}"
        ) from None


def _check(path: Path, download: Download) -> None:
    """By the checksum or, where none is published, by the archive's own."""
    if download.checksum:
        if not _matches(path, download.checksum):
            raise ValueError(f"its checksum is not {download.checksum}")
    elif download.path.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} in it is damaged")
    elif download.path.endswith(".gz"):
        with gzip.open(path) as stream:
            while stream.read(1 << 24):
                pass


def _matches(path: Path, checksum: str) -> bool:
    algorithm, _, expected = checksum.partition(":")
    return digest(path, algorithm) == expected


def require_checksum(path: str, checksum: str | None) -> None:
    if checksum and not _matches(Path(path), checksum):
        raise DriftcalError(
            f"{path} does not have the published checksum {checksum}. Delete it to download "
            "it again or, to use it as it is, name it as the dataset's path."
        )
