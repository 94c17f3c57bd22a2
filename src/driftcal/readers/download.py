"""Downloading a publisher's file, and checking a copy that the user put in its place.

The bytes go to a hidden partial file, which becomes the target once it has passed its check. After
a failure the partial file stays, if the server can resume from there.
"""

import glob
import gzip
import hashlib
import logging
import shutil
import time
import zipfile
import zlib
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from driftcal.errors import DriftcalError
from driftcal.files import digest, text_digest

if TYPE_CHECKING:
    from requests import Response

log = logging.getLogger(__name__)

#: The seconds to wait before each retry. A resumed attempt that gets further starts them again.
PAUSES = (0.5, 2.0, 6.0)
_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 16
_BAD_RANGE = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
#: The statuses below 500 that are worth a retry.
_TEMPORARY_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, _BAD_RANGE)
#: What a failed transfer or a failed check raises. The errors of requests are OSErrors.
_ERRORS = (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error)
_GZIP_ENDINGS = (".gz", ".tgz")
_GZIP_MAGIC = b"\x1f\x8b"


class Download(NamedTuple):
    url: str
    #: Such as md5:0e33..., or None if the publisher gives none.
    checksum: str | None
    #: Where the file is saved.
    path: str


def fetch(download: Download) -> None:
    """Download a file and check it, retrying after each of the `PAUSES`."""
    from urllib3.exceptions import HTTPError

    target = Path(download.path)
    failures = most_bytes = 0
    while True:
        bytes_before = _size(_existing_partial(target))
        try:
            return _attempt(download)
        except (*_ERRORS, HTTPError) as error:
            bytes_after = _size(_existing_partial(target))
            got_further = bytes_before > 0 and bytes_after > max(bytes_before, most_bytes)
            failures = 1 if got_further else failures + 1
            most_bytes = max(most_bytes, bytes_after)
            if failures > len(PAUSES) or _is_permanent(error):
                raise DriftcalError(
                    f"the download of {download.url} failed: {error}\n"
                    f"Run again, or fetch that file yourself and put it at {target.absolute()}"
                ) from None
            log.warning("the download of %s failed, and is tried again: %s", download.url, error)
            time.sleep(PAUSES[failures - 1])


def require_checksum(path: str, checksum: str | None) -> None:
    """Refuse a file that was already in a download's place, if it has another checksum."""
    if checksum and not _has_checksum(Path(path), checksum):
        raise DriftcalError(
            f"{path} does not have the expected checksum {checksum}. Delete it to download "
            "it again or, to use it as it is, name it as the dataset's path."
        )


def _is_permanent(error: Exception) -> bool:
    """Return whether the server refused with a status, such as 404, that no retry will change."""
    response = getattr(error, "response", None)
    if response is None:
        return False
    return response.status_code < 500 and response.status_code not in _TEMPORARY_STATUSES


def _attempt(download: Download) -> None:
    import requests

    target = Path(download.path)
    target.parent.mkdir(parents=True, exist_ok=True)
    earlier = _existing_partial(target)
    headers = {"Accept-Encoding": "identity"}
    if _size(earlier):
        headers["Range"] = f"bytes={_size(earlier)}-"
    with requests.get(
        download.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
    ) as response:
        partial = _receive(response, target, earlier)
    try:
        if encoding := response.headers.get("Content-Encoding"):
            _decode(partial, encoding, download)
        _check(partial, download)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _receive(response: "Response", target: Path, earlier: Path | None) -> Path:
    """Save the response's body, and return the partial file. It is `earlier` if that is resumed."""
    partial, status = _partial_path(target, response), response.status_code
    offset = _size(earlier)
    resumes = (
        status == HTTPStatus.PARTIAL_CONTENT
        and partial == earlier
        and response.headers.get("Content-Range", "").startswith(f"bytes {offset}-")
    )
    if (
        earlier
        and not resumes
        and status in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT, _BAD_RANGE)
    ):
        earlier.unlink()
    response.raise_for_status()
    if status == HTTPStatus.PARTIAL_CONTENT and not resumes:
        raise ValueError("the server sent a part that does not continue what had arrived")
    # A server that has just ignored a range will not resume next time, whatever it offers.
    may_resume = resumes or (offset == 0 and response.headers.get("Accept-Ranges") == "bytes")
    try:
        _append(response, partial, offset if resumes else 0, target.name)
    except BaseException:
        if not may_resume:
            partial.unlink(missing_ok=True)
        raise
    return partial


def _append(response: "Response", partial: Path, offset: int, label: str) -> None:
    """Append the response's body to a file that has `offset` bytes, with a progress bar."""
    from tqdm import tqdm

    length = int(response.headers.get("Content-Length", 0))
    total = offset + length if length else 0
    with (
        partial.open("ab") as file,
        tqdm(
            desc=label, total=total, initial=offset, unit="B", unit_scale=True, disable=None
        ) as bar,
    ):
        # The bytes stay as they were sent, since a range counts those.
        for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=False):
            bar.update(file.write(chunk))


def _existing_partial(target: Path) -> Path | None:
    return next(target.parent.glob(f".{glob.escape(target.name)}.*.part"), None)


def _partial_path(target: Path, response: "Response") -> Path:
    """Return a name that holds the file's version, so that two versions are never joined."""
    version = [response.headers.get(name) for name in ("ETag", "Last-Modified", "Content-Encoding")]
    return target.with_name(f".{target.name}.{text_digest(str(version))}.part")


def _size(path: Path | None) -> int:
    return path.stat().st_size if path else 0


def _decode(path: Path, encoding: str, download: Download) -> None:
    """Undo the compression that the server added for the transfer.

    Some servers label a stored .gz file in the same way. That compression is the file's, and stays.
    """
    from urllib3 import HTTPResponse

    decoded = path.with_suffix(".decoded")
    try:
        with path.open("rb") as sent:
            body = HTTPResponse(sent, {"Content-Encoding": encoding}, preload_content=False)
            start = body.read(_CHUNK_BYTES)
            if download.path.endswith(_GZIP_ENDINGS) and not start.startswith(_GZIP_MAGIC):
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
    """Check a file by its published checksum or, if it has none, by the CRCs of zip and gzip."""
    with path.open("rb") as file:
        _refuse_web_page(file.read(1024))
    if download.checksum:
        if not _has_checksum(path, download.checksum):
            raise ValueError(f"its checksum is not {download.checksum}")
    elif download.path.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} in it is damaged")
    elif download.path.endswith(".gz"):
        with gzip.open(path) as stream:
            if not stream.peek(1):
                raise ValueError("it is empty")
            while stream.read(1 << 24):  # gzip checks the CRC when it reaches the end.
                pass


def _has_checksum(path: Path, checksum: str) -> bool:
    algorithm, _, expected = checksum.partition(":")
    if algorithm != "git":
        return digest(path, algorithm) == expected
    # Git's hash of a file is the SHA-1 of a header with its size, followed by its content.
    blob_hash = hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: blob_hash).hexdigest() == expected
