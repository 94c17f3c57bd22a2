"""Opening a text file, compressed or inside an archive, with its failures as plain messages."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from driftcal.data.locate import Part
from driftcal.errors import DriftcalError

_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def open_bytes(part: Part) -> Iterator[Any]:
    try:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(part.path.open("rb"))
            if part.member:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(part.member))
            if part.suffixes and part.suffixes[-1] in _COMPRESSED:
                stream = stack.enter_context(_COMPRESSED[part.suffixes[-1]](stream))
            yield stream
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise DriftcalError(f"cannot read {part}: {error}") from None


@contextmanager
def open_text(part: Part, encoding: str) -> Iterator[TextIO]:
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        with open_bytes(part) as stream, io.TextIOWrapper(stream, codec) as text:
            yield text
    except UnicodeError:
        raise DriftcalError(
            f"{part} is not {encoding} text. Set encoding beside its path, for example "
            "encoding: latin-1, cp1252 or utf-16"
        ) from None
