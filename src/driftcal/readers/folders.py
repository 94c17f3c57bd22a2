"""The files that a table's path stands for: one file, a glob, or a folder as Spark writes it."""

import glob
import itertools
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path, PurePath
from urllib.parse import unquote

from driftcal.config.datasets import Table
from driftcal.counting import counted
from driftcal.errors import DriftcalError
from driftcal.readers.data_warnings import add_warning
from driftcal.readers.lakehouse import DELTA, DELTA_LOG, LakehouseTable, tables_above
from driftcal.readers.part import Part

#: What Hive calls the partition whose value is null.
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
#: The endings of files that are still being written.
_TEMPORARY_ENDINGS = (".tmp", "._copying_", ".inprogress", ".crdownload")
#: What jobs and desktops leave beside data. It holds no rows, so it is skipped with no warning.
_MARKER_FILE = re.compile(
    r"(^|/)(_SUCCESS|_(common_)?metadata|_(started|committed)_\w+|\.DS_Store|Thumbs\.db|~\$[^/]*)$"
    rf"|(\.crc|\.metadata|_\$folder\$)$|(^|/)({DELTA_LOG}|__MACOSX|\.git)/"
)


class MissingFileError(DriftcalError):
    """A file is missing that only the user can supply."""


def file_parts(table: Table) -> list[Part]:
    """Return a part for each of the table's files, or a single part for a Delta table."""
    paths = _data_files(table)
    lakehouse = _lakehouse_table(table, paths)
    if lakehouse is None:
        return [Part(path, partition=partition_columns(path)) for path in paths]
    if lakehouse.kind != DELTA:
        raise DriftcalError(
            f"{table.path} selects files of {lakehouse}, whose folder also keeps rows that were "
            "replaced. Export the table as Parquet, to another folder"
        )
    return [Part(lakehouse.root, delta_files=tuple(paths))]


def files(table: Table) -> list[Path]:
    """Return every file that the table's rows depend on. A Delta table's log is among them."""
    paths = _data_files(table)
    if lakehouse := _lakehouse_table(table, paths):
        paths += sorted((lakehouse.root / DELTA_LOG).glob("*.json"))
    return paths


def partition_columns(path: str | Path) -> dict[str, str | None]:
    """Return the values that the folders above a file give it, as date=2024-03-01/ does."""
    columns = {}
    for folder in PurePath(path).parent.parts:
        if "=" in folder[1:]:
            name, _, value = folder.partition("=")
            columns[unquote(name)] = None if value == _NULL_PARTITION else unquote(value)
    return columns


def names_below(folder: Path) -> list[str]:
    """Return the relative paths of all files in a folder, at any depth."""

    def refuse(error: OSError) -> None:
        raise DriftcalError(f"cannot read {error.filename}: {error.strerror}")

    return [
        os.path.relpath(Path(parent, name), folder)
        for parent, _, names in os.walk(folder, onerror=refuse, followlinks=True)
        for name in names
    ]


def select(names: Iterable[str], patterns: list[str], source: object = None) -> list[str]:
    """Return the visible names that match a pattern, sorted. The first pattern to match any wins.

    With no pattern, all names match. With a `source` to name, hidden matches get a warning.
    """
    names = sorted(names)
    for pattern in patterns or ["*"]:
        matching = [name for name in names if _matches(name, pattern)]
        visible = [name for name in matching if not _is_hidden(name)]
        if visible:
            if source:
                _warn_of_hidden(matching, source)
            return visible
    return []


def _matches(name: str, pattern: str) -> bool:
    """A pattern with a slash is for the whole path, and any other for its last component."""
    compared = name if "/" in pattern else PurePath(name).name
    return compared == pattern or fnmatch(compared, pattern)


def _is_hidden(name: str) -> bool:
    """Return whether a path within a table is hidden or temporary, and so no part of the table."""
    for component in PurePath(name).parts:
        if component.startswith(".") and component != "..":
            return True
        # A partition's column may start with an underscore, as in _day=1.
        if component.startswith("_") and "=" not in component:
            return True
    return name.lower().endswith(_TEMPORARY_ENDINGS) or bool(_MARKER_FILE.search(name))


def _warn_of_hidden(names: list[str], source: object) -> None:
    skipped = [name for name in names if _is_hidden(name) and not _MARKER_FILE.search(name)]
    if skipped:
        add_warning(
            f"Skipped {counted(len(skipped), 'hidden or temporary file')} in {source}, such as "
            f"{skipped[0]}."
        )


def _data_files(table: Table) -> list[Path]:
    path = Path(table.path).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        root, names = path, names_below(path)
        patterns = table.member
    else:
        root, names = _expand_glob(path)
        patterns = []
    if not names:
        raise MissingFileError(
            f"no file at {table.path} (relative paths start at the working directory, {Path.cwd()})"
        )
    selected = select(names, patterns, source=table.path)
    if not selected:
        named = f"named {' or '.join(patterns)} " if patterns else ""
        raise MissingFileError(
            f"{table.path} holds no file {named}that is not hidden or temporary. It has "
            f"{counted(len(names), 'file')}, such as {min(names)}"
        )
    return [root / name for name in selected]


def _expand_glob(pattern: Path) -> tuple[Path, list[str]]:
    """Return the folder above the first wildcard, and the matching files relative to it.

    A folder that matches stands for all the files in it.
    """
    root = Path(*itertools.takewhile(lambda name: not glob.has_magic(name), pattern.parent.parts))
    paths = set()
    for match in map(Path, glob.glob(str(pattern), recursive=True)):  # noqa: PTH207  It may be absolute.
        paths.add(match)
        if match.is_dir():
            paths.update(match / name for name in names_below(match))
    return root, [os.path.relpath(path, root) for path in paths if path.is_file()]


def _lakehouse_table(table: Table, paths: list[Path]) -> LakehouseTable | None:
    """Return the lakehouse table that holds the files. A file named by itself is read as it is."""
    lakehouses = tables_above(paths)
    if not lakehouses:
        return None
    if Path(table.path).expanduser().is_file():
        if paths[0].suffix == ".parquet":
            add_warning(
                f"{table.path} lies in {lakehouses[-1]}, and is read as a plain file. It may hold "
                "rows that the table has since replaced or deleted."
            )
        return None
    if len(lakehouses) > 1:
        raise DriftcalError(f"{table.path} holds several tables, such as {lakehouses[0]}. Name one")
    return lakehouses[0]
