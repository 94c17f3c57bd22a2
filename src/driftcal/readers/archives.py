"""The members of zip and tar archives, as parts of a table."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from driftcal.errors import DriftcalError
from driftcal.readers import folders, lakehouse
from driftcal.readers.part import Part

TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
#: What Python's libraries raise for an archive that is damaged or cut short.
_ERRORS = (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, OSError)
#: An error lists at most so many of an archive's members.
_MOST_LISTED = 20


def unpack(file: Part, patterns: list[str]) -> Iterator[Part]:
    """Yield the members that the patterns select, or the file itself if it is no archive."""
    name = file.path.name.lower()
    try:
        if name.endswith(".zip"):
            yield from _zip_members(file, patterns)
        elif name.endswith(TAR_ENDINGS):
            yield from _tar_members(file, patterns)
        else:
            yield file
    except _ERRORS as error:
        if isinstance(error, OSError) and error.filename:  # The file could not be opened at all.
            raise DriftcalError(f"cannot read {file}: {error.strerror}") from None
        kind = "zip" if name.endswith(".zip") else "tar"
        raise DriftcalError(f"{file} is not a whole {kind} archive; replace it") from None


def _zip_members(archive: Part, patterns: list[str]) -> Iterator[Part]:
    with zipfile.ZipFile(archive.path) as opened:
        names = [entry.filename for entry in opened.infolist() if not entry.is_dir()]
    for name in _select_members(archive, names, patterns):
        yield _member(archive, name)


def _tar_members(archive: Part, patterns: list[str]) -> Iterator[Part]:
    """A tar archive has no index, so it is read twice: for its names, and then for its content."""
    with archive.path.open("rb") as stream:
        names = [name for name, _ in _tar_files(stream)]
        selected = set(_select_members(archive, names, patterns))
        stream.seek(0)
        for name, file in _tar_files(stream):
            if name in selected:
                yield _member(archive, name, file.read())


def _tar_files(stream: IO[bytes], is_inner: bool = False) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield each file's name and stream. An inner archive, as Netflix's has, is opened too."""
    with tarfile.open(fileobj=stream, mode="r:*") as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            file = archive.extractfile(entry)
            assert file is not None
            if entry.name.lower().endswith(TAR_ENDINGS) and not is_inner:
                yield from _tar_files(file, is_inner=True)
            else:
                yield entry.name.removeprefix("./"), file


def _member(archive: Part, name: str, content: bytes | None = None) -> Part:
    partition = {**archive.partition, **folders.partition_columns(name)}
    return Part(archive.path, name, content, partition)


def _select_members(archive: Part, names: list[str], patterns: list[str]) -> list[str]:
    """Return the names that the patterns select. With no pattern, there must be just one."""
    selected = folders.select(names, patterns, source=archive)
    if not selected or (len(selected) > 1 and not patterns):
        visible = folders.select(names, patterns=[])
        if not visible:
            raise DriftcalError(f"{archive} holds no file that is not hidden or temporary")
        problem = f"no {' or '.join(patterns)}" if patterns else "several files"
        listed = ", ".join(visible[:_MOST_LISTED])
        raise DriftcalError(
            f"{archive} holds {problem}; set member to a pattern, or one of: {listed}"
        )
    _refuse_lakehouse_tables(archive, names, selected)
    return selected


def _refuse_lakehouse_tables(archive: Part, names: list[str], selected: list[str]) -> None:
    for table in lakehouse.tables_among(names):
        if any(Path(name).is_relative_to(table.root) for name in selected):
            advice = "Unpack it" if table.kind == lakehouse.DELTA else "Export it as Parquet"
            raise DriftcalError(
                f"{archive} holds a table in the {table.kind} format, whose files also keep rows "
                f"that were replaced. {advice}"
            )
