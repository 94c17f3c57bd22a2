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

from driftcal.errors import DriftcalError
from driftcal.readers.part import Part

CHUNK_CHARACTERS = 1 << 25
#: A header is looked for in so many lines.
HEAD_LINES = 100


def _zstandard(stream: Any) -> Any:
    import pyarrow

    return io.BufferedReader(pyarrow.CompressedInputStream(stream, "zstd"))


_COMPRESSED: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _zstandard,
}


@contextmanager
def open_bytes(part: Part) -> Iterator[Any]:
    try:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(part.path.open("rb"))
            if part.content is not None:
                stream = io.BytesIO(part.content)
            elif part.member:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(_open_member(archive, part.member, part))
            if part.suffixes and part.suffixes[-1] in _COMPRESSED and stream.read(1):
                stream.seek(0)
                stream = stack.enter_context(_COMPRESSED[part.suffixes[-1]](stream))
            yield stream
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise DriftcalError(f"cannot read {part}: {error}") from None


def _open_member(archive: zipfile.ZipFile, member: str, part: Part) -> Any:
    try:
        return archive.open(member)
    except RuntimeError:
        raise DriftcalError(
            f"{part} has a password, or is packed in a way that Python cannot read. Unpack it"
        ) from None


def first_bytes(part: Part) -> bytes:
    """Those after any blank space. There are none in an empty file."""
    with open_bytes(part) as stream:
        while block := stream.read(4096):
            if start := block.removeprefix(codecs.BOM_UTF8).lstrip():
                return bytes(start)
    return b""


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
