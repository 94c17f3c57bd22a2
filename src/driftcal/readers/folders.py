"""Which files a table consists of, as Spark, Hive and Athena mean a folder."""

import glob
import itertools
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path, PurePath
from urllib.parse import unquote

from driftcal.config.datasets import Table
from driftcal.errors import DriftcalError
from driftcal.readers.lakehouse import DELTA, DELTA_LOG, LakehouseTable, tables_above
from driftcal.readers.notices import counted, note
from driftcal.readers.part import Part

_NULL = "__HIVE_DEFAULT_PARTITION__"
_UNFINISHED = (".tmp", "._copying_", ".inprogress", ".crdownload")
#: What jobs and desktops leave beside data. It holds no rows, so it is skipped without a word.
_MARKER = re.compile(
    r"(^|/)(_SUCCESS|_(common_)?metadata|_(started|committed)_\w+|\.DS_Store|Thumbs\.db|~\$[^/]*)$"
    rf"|(\.crc|\.metadata|_\$folder\$)$|(^|/)({DELTA_LOG}|__MACOSX|\.git)/"
)


class MissingFileError(DriftcalError):
    """A file that only the user can supply."""


def is_hidden(name: str) -> bool:
    """For a path within a table. A partition's column may start with an underscore."""
    return (
        any(
            one[0] == "." or (one[0] == "_" and "=" not in one)
            for one in PurePath(name).parts
            if one != ".."
        )
        or name.lower().endswith(_UNFINISHED)
        or bool(_MARKER.search(name))
    )


def matches(name: str, pattern: str) -> bool:
    """A pattern with a slash is for the whole path, and any other for the file's own name."""
    compared = name if "/" in pattern else PurePath(name).name
    return compared == pattern or fnmatch(compared, pattern)


def chosen(names: Iterable[str], patterns: list[str], where: object = None) -> list[str]:
    """Those that match the first pattern to match any. With `where`, hidden ones get a notice."""
    ordered = sorted(names)
    for pattern in patterns or ["*"]:
        matching = [name for name in ordered if matches(name, pattern)]
        if found := [name for name in matching if not is_hidden(name)]:
            skipped = [name for name in matching if is_hidden(name) and not _MARKER.search(name)]
            if where and skipped:
                note(
                    f"Skipped {counted(len(skipped), 'hidden or temporary file')} in {where}, such "
                    f"as {skipped[0]}."
                )
            return found
    return []


def below(folder: Path) -> list[str]:
    return [
        os.path.relpath(Path(parent, name), folder)
        for parent, _, names in os.walk(folder, onerror=_refuse, followlinks=True)
        for name in names
    ]


def _refuse(error: OSError) -> None:
    raise DriftcalError(f"cannot read {error.filename}: {error.strerror}")


def partition(path: str | Path) -> dict[str, str | None]:
    """The columns that the folders above a file give it."""
    pairs = (name.split("=", 1) for name in PurePath(path).parent.parts if "=" in name[1:])
    return {unquote(key): None if value == _NULL else unquote(value) for key, value in pairs}


def _listed(table: Table) -> list[Path]:
    root = path = Path(table.path).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        names, patterns = below(path), table.member
    else:
        root = Path(*itertools.takewhile(lambda one: not glob.has_magic(one), path.parent.parts))
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207  It may be absolute.
        inside = (one / name for one in found if one.is_dir() for name in below(one))
        names = [os.path.relpath(one, root) for one in {*found, *inside} if one.is_file()]
        patterns = []
    if not names:
        raise MissingFileError(
            f"no file at {table.path} (relative paths start at the working directory, {Path.cwd()})"
        )
    if not (kept := chosen(names, patterns, table.path)):
        wanted = f"named {' or '.join(patterns)} " if patterns else ""
        raise MissingFileError(
            f"{table.path} holds no file {wanted}that is not hidden or temporary. It has "
            f"{counted(len(names), 'file')}, such as {min(names)}"
        )
    return [root / name for name in kept]


def _lakehouse_table(table: Table, found: list[Path]) -> LakehouseTable | None:
    """The table to which the files belong. A file that is named by itself is read as it is."""
    owners = tables_above(found)
    if Path(table.path).expanduser().is_file():
        if owners and found[0].suffix == ".parquet":
            note(
                f"{table.path} lies in {owners[-1]}, and is read as a plain file. It may hold "
                "rows that the table has since replaced or deleted."
            )
        return None
    if len(owners) > 1:
        raise DriftcalError(f"{table.path} holds several tables, such as {owners[0]}. Name one")
    return owners[0] if owners else None


def file_parts(table: Table) -> list[Part]:
    found = _listed(table)
    owner = _lakehouse_table(table, found)
    if owner is None:
        return [Part(path, partition=partition(path)) for path in found]
    if owner.kind != DELTA:
        raise DriftcalError(
            f"{table.path} selects files of {owner}, whose folder also keeps rows that were "
            "replaced. Export the table as Parquet, to another folder"
        )
    return [Part(owner.root, delta_files=tuple(found))]


def files(table: Table) -> list[Path]:
    """All that the table's rows depend on."""
    found = _listed(table)
    owner = _lakehouse_table(table, found)
    return found + (sorted((owner.root / DELTA_LOG).glob("*.json")) if owner else [])
