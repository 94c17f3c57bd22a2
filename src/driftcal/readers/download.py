"""Fetching a publisher's file, and checking one that was put in its place."""

import glob
import gzip
import hashlib
import logging
import shutil
import time
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from driftcal.errors import DriftcalError
from driftcal.files import digest, text_digest

log = logging.getLogger(__name__)

#: The seconds before each new try. A try that goes on further than any before starts them again.
PAUSES = (0.5, 2.0, 6.0)
_CHUNK, _TIMEOUT = 1 << 16, 60
_WHOLE, _PARTIAL, _BAD_RANGE = 200, 206, 416
_PASSING = (408, 429, _BAD_RANGE)
_GZIP_ENDINGS, _GZIP_START = (".gz", ".tgz"), b"\x1f\x8b"
_FAULTS = (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error)


class Download(NamedTuple):
    url: str
    checksum: str | None
    path: str


def fetch(download: Download) -> None:
    """What has arrived is kept for the next try or run, if the server can go on from there."""
    from urllib3.exceptions import HTTPError

    target, failures, furthest = Path(download.path), 0, 0
    while True:
        had = _size(_resumable(target))
        try:
            return _try(download, target)
        except (*_FAULTS, HTTPError) as error:
            status = getattr(getattr(error, "response", None), "status_code", 500)
            size = _size(_resumable(target))
            has_advanced = had > 0 and size > max(had, furthest)
            failures = 1 if has_advanced else failures + 1
            furthest = max(furthest, size)
            if failures > len(PAUSES) or (status < 500 and status not in _PASSING):
                raise DriftcalError(
                    f"the download of {download.url} failed: {error}\n"
                    f"Run again, or fetch that file yourself and put it at {target.absolute()}"
                ) from None
            log.warning("the download of %s failed, and is tried again: %s", download.url, error)
            time.sleep(PAUSES[failures - 1])


def _resumable(target: Path) -> Path | None:
    return next(target.parent.glob(f".{glob.escape(target.name)}.*.part"), None)


def _size(path: Path | None) -> int:
    return path.stat().st_size if path else 0


def _partial(target: Path, response: Any) -> Path:
    """Its name holds the file's version, so that two versions are never joined."""
    version = [response.headers.get(name) for name in ("ETag", "Last-Modified", "Content-Encoding")]
    return target.with_name(f".{target.name}.{text_digest(str(version))}.part")


def _try(download: Download, target: Path) -> None:
    import requests
    from tqdm import tqdm

    target.parent.mkdir(parents=True, exist_ok=True)
    earlier, headers = _resumable(target), {"Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={_size(earlier)}-"} if _size(earlier) else {}
    with requests.get(download.url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        partial, status = _partial(target, response), response.status_code
        rest = response.headers.get("Content-Range", "").startswith(f"bytes {_size(earlier)}-")
        goes_on = status == _PARTIAL and partial == earlier and rest
        if earlier and not goes_on and status in (_WHOLE, _PARTIAL, _BAD_RANGE):
            earlier.unlink()
        response.raise_for_status()
        if status == _PARTIAL and not goes_on:
            raise ValueError("the server sent a part that does not continue what had arrived")
        done, left = (
            _size(partial if goes_on else None),
            int(response.headers.get("Content-Length", 0)),
        )
        shown = {"total": left and done + left, "initial": done, "unit": "B", "unit_scale": True}
        try:
            with partial.open("ab") as file, tqdm(desc=target.name, disable=None, **shown) as bar:
                # The bytes stay as they were sent, since a range counts those.
                for chunk in response.raw.stream(_CHUNK, decode_content=False):
                    bar.update(file.write(chunk))
        except BaseException:
            # A server that has just started over will not go on next time, whatever it offers.
            offers_ranges = response.headers.get("Accept-Ranges") == "bytes"
            if not (goes_on or (offers_ranges and "Range" not in headers)):
                partial.unlink(missing_ok=True)
            raise
    try:
        if encoding := response.headers.get("Content-Encoding"):
            _decode(partial, encoding, download)
        _check(partial, download)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _decode(path: Path, encoding: str, download: Download) -> None:
    """Undo the packing that the server added for the transfer.

    Some servers label a stored .gz file in the same way. That packing is the file's own, and stays.
    """
    from urllib3 import HTTPResponse

    decoded = path.with_suffix(".decoded")
    try:
        with path.open("rb") as sent:
            body = HTTPResponse(sent, {"Content-Encoding": encoding}, preload_content=False)
            start = body.read(_CHUNK)
            if download.path.endswith(_GZIP_ENDINGS) and not start.startswith(_GZIP_START):
                _refuse_web_page(start)
                return
            with decoded.open("wb") as file:
                file.write(start)
                shutil.copyfileobj(body, file)
        decoded.replace(path)
    finally:
        decoded.unlink(missing_ok=True)


def _refuse_web_page(start: bytes) -> None:
    if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise ValueError("the server sent a web page in its place")


def _check(path: Path, download: Download) -> None:
    """By the checksum or, where none is published, by the archive's own."""
    with path.open("rb") as file:
        _refuse_web_page(file.read(1024))
    if download.checksum:
        if not _matches(path, download.checksum):
            raise ValueError(f"its checksum is not {download.checksum}")
    elif download.path.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} in it is damaged")
    elif download.path.endswith(".gz"):
        with gzip.open(path) as stream:
            if not stream.peek(1):
                raise ValueError("it is empty")
            while stream.read(1 << 24):
                pass


def _matches(path: Path, checksum: str) -> bool:
    algorithm, _, expected = checksum.partition(":")
    if algorithm != "git":
        return digest(path, algorithm) == expected
    with path.open("rb") as file:
        blob = hashlib.sha1(b"blob %d\0" % path.stat().st_size)
        return hashlib.file_digest(file, lambda: blob).hexdigest() == expected


def require_checksum(path: str, checksum: str | None) -> None:
    if checksum and not _matches(Path(path), checksum):
        raise DriftcalError(
            f"{path} does not have the expected checksum {checksum}. Delete it to download "
            "it again or, to use it as it is, name it as the dataset's path."
        )
