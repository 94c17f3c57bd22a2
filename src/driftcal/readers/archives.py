"""The members of zip and tar archives, as parts of a table."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from driftcal.errors import DriftcalError
from driftcal.readers import folders, lakehouse
from driftcal.readers.part import Part

TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


def unpacked(part: Part, patterns: list[str]) -> Iterator[Part]:
    """Itself, if it is no archive."""
    name = part.path.name.lower()
    try:
        if name.endswith(".zip"):
            with zipfile.ZipFile(part.path) as archive:
                names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
            yield from (_member(part, one) for one in _members(part, names, patterns))
        elif name.endswith(TAR_ENDINGS):
            with part.path.open("rb") as stream:
                wanted = set(_members(part, [one for one, _ in _tar_files(stream)], patterns))
                stream.seek(0)
                for one, file in _tar_files(stream):
                    if one in wanted:
                        yield replace(_member(part, one), content=file.read())
        else:
            yield part
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        OSError,
    ) as error:
        if isinstance(error, OSError) and error.filename:  # The file could not be opened at all.
            raise DriftcalError(f"cannot read {part}: {error.strerror}") from None
        kind = "zip" if name.endswith(".zip") else "tar"
        raise DriftcalError(f"{part} is not a whole {kind} archive; replace it") from None


def _member(archive: Part, name: str) -> Part:
    return Part(archive.path, name, partition={**archive.partition, **folders.partition(name)})


def _members(archive: Part, names: list[str], patterns: list[str]) -> list[str]:
    members = folders.chosen(names, patterns, archive)
    if not members and not folders.chosen(names, []):
        raise DriftcalError(f"{archive} holds no file that is not hidden or temporary")
    if not members or (len(members) > 1 and not patterns):
        wanted = f"no {' or '.join(patterns)}" if patterns else "several files"
        offered = ", ".join(folders.chosen(names, [])[:20])
        raise DriftcalError(
            f"{archive} holds {wanted}; set member to a pattern, or one of: {offered}"
        )
    for owner in lakehouse.tables_among(names):
        if any(Path(member).is_relative_to(owner.root) for member in members):
            remedy = "Unpack it" if owner.kind == lakehouse.DELTA else "Export it as Parquet"
            raise DriftcalError(
                f"{archive} holds a table in the {owner.kind} format, whose files also keep rows "
                f"that were replaced. {remedy}"
            )
    return members


def _tar_files(stream: Any, is_inner: bool = False) -> Iterator[tuple[str, Any]]:
    """Netflix's archive holds its ratings in a second one."""
    with tarfile.open(fileobj=stream, mode="r:*") as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            if entry.name.lower().endswith(TAR_ENDINGS) and not is_inner:
                yield from _tar_files(archive.extractfile(entry), is_inner=True)
            else:
                yield entry.name.removeprefix("./"), archive.extractfile(entry)
