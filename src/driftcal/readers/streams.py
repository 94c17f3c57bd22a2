"""Opening a part as bytes or as text, whether it is compressed or inside an archive."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, TextIO

from driftcal.errors import DriftcalError
from driftcal.readers.part import Part

#: Text is read in chunks of about this size, which bounds the memory that reading takes.
CHUNK_CHARACTERS = 1 << 25


def _open_zstandard(stream: IO[bytes]) -> IO[bytes]:
    import pyarrow

    return io.BufferedReader(pyarrow.CompressedInputStream(stream, "zstd"))


#: By a name's last suffix, the function that wraps a compressed stream.
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstandard,
}


@contextmanager
def open_bytes(part: Part) -> Iterator[IO[bytes]]:
    """Yield the part's decompressed bytes. A failure to read them becomes a plain message."""
    decompress = _DECOMPRESSORS.get(part.suffixes[-1]) if part.suffixes else None
    try:
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(part.path.open("rb"))
            if part.content is not None:
                stream = io.BytesIO(part.content)
            elif part.member:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(_open_member(archive, part.member, part))
            if decompress and stream.read(1):  # A file of no bytes is empty, and not damaged.
                stream.seek(0)
                stream = stack.enter_context(decompress(stream))
            yield stream
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise DriftcalError(f"cannot read {part}: {error}") from None


def _open_member(archive: zipfile.ZipFile, member: str, part: Part) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError:
        raise DriftcalError(
            f"{part} has a password, or is packed in a way that Python cannot read. Unpack it"
        ) from None


def first_bytes(part: Part) -> bytes:
    """Return the part's first bytes after any white space. An empty part has none."""
    with open_bytes(part) as stream:
        while block := stream.read(4096):
            if start := block.removeprefix(codecs.BOM_UTF8).lstrip():
                return bytes(start)
    return b""


@contextmanager
def open_text(part: Part, encoding: str) -> Iterator[TextIO]:
    """Yield the part's text, less any byte order mark of UTF-8."""
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        with open_bytes(part) as stream, io.TextIOWrapper(stream, codec) as text:
            yield text
    except UnicodeError:
        raise DriftcalError(
            f"{part} is not {encoding} text. Set encoding beside its path, for example "
            "encoding: latin-1, cp1252 or utf-16"
        ) from None
