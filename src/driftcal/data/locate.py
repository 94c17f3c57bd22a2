"""Which files a table consists of, and where a named source's files are or will be."""

import glob
import zipfile
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from driftcal.config.datasets import Categories, Dataset, Interactions, Table
from driftcal.config.sources import SOURCES, Published
from driftcal.errors import DriftcalError

DOWNLOADS = Path("downloads")


class MissingFileError(DriftcalError):
    """A file that only the user can supply."""


class Part(NamedTuple):
    """A file, or a member of a zip archive."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def suffixes(self) -> list[str]:
        return PurePosixPath((self.member or self.path.name).lower()).suffixes


class Download(NamedTuple):
    url: str
    checksum: str | None
    path: str


def _choose(names: list[str], patterns: list[str]) -> list[str]:
    """The names that match the first pattern to match any. `_SUCCESS` and the like are no data."""
    visible = [
        name for name in sorted(names) if not PurePosixPath(name).name.startswith((".", "_"))
    ]
    for pattern in patterns or ["*"]:
        if found := [name for name in visible if fnmatch(PurePosixPath(name).name, pattern)]:
            return found
    return []


def _in_folder(folder: Path, patterns: list[str]) -> list[Path]:
    names = glob.glob("**", root_dir=folder, recursive=True)  # noqa: PTH207  Skips hidden folders.
    return [folder / name for name in _choose(names, patterns) if (folder / name).is_file()]


def files(table: Table) -> list[Path]:
    path = Path(table.path).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        found = _in_folder(path, table.member)
    else:
        matches = glob.glob(str(path), recursive=True)  # noqa: PTH207  The pattern may be absolute.
        found = [Path(name) for name in _choose(matches, []) if Path(name).is_file()]
    if not found:
        raise MissingFileError(
            f"no file at {table.path} (relative paths start at the working directory, {Path.cwd()})"
        )
    return found


def parts(table: Table) -> list[Part]:
    found = []
    for path in files(table):
        if path.suffix.lower() != ".zip":
            found.append(Part(path))
            continue
        try:
            with zipfile.ZipFile(path) as archive:
                names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
        except zipfile.BadZipFile:
            raise DriftcalError(f"{path} is not a whole zip archive; replace it") from None
        members = _choose(names, table.member)
        if not members or (len(members) > 1 and not table.member):
            wanted = f"no {' or '.join(table.member)}" if table.member else "several files"
            raise DriftcalError(
                f"{path} holds {wanted}; set member to one of: {', '.join(names[:20])}"
            )
        found += [Part(path, member) for member in members]
    return found


class Located(NamedTuple):
    interactions: Interactions | None
    categories: Categories | None
    downloads: dict[str, Download]


def locate(dataset: Dataset) -> Located:
    """A dataset's tables, with a named source's paths and columns filled in."""
    if not dataset.source:
        return Located(dataset.interactions, dataset.categories, {})
    source = SOURCES[dataset.source]
    downloads: dict[str, Download] = {}
    copy = Path(dataset.path).expanduser() if dataset.path else None
    if copy and not copy.exists():
        raise MissingFileError(
            f"no file or folder at {copy}, given as the copy of {dataset.source}"
        )

    def place(table: Published) -> dict[str, Any]:
        if copy and copy.is_file() and table.url == source.interactions.url:
            return {**table.settings, "path": copy}
        home = DOWNLOADS / source.folder
        if copy and (found := _find(table, copy if copy.is_dir() else copy.parent)):
            return {**table.settings, "path": found}
        target = _find(table, home) or home / table.file_name
        if table.url and target == home / table.file_name:
            url = f"{dataset.mirror.rstrip('/')}/{table.file_name}" if dataset.mirror else table.url
            checksum = dataset.checksums.get(table.file_name, table.checksum)
            downloads[str(target)] = Download(url, checksum, str(target))
        elif not table.url and not _find(table, home):
            raise MissingFileError(
                f"{dataset.source} cannot be downloaded: put its "
                f"{' or '.join(table.settings['member'])} files in {home}, "
                "or set the dataset's path"
            )
        return {**table.settings, "path": target}

    categories = dataset.categories
    if source.categories and not categories:
        categories = Categories(**place(source.categories))
    return Located(Interactions(**place(source.interactions)), categories, downloads)


def _find(table: Published, folder: Path) -> Path | None:
    """The published file in `folder`, or `folder` itself if it holds the unpacked table."""
    if not folder.is_dir():
        return None
    if found := _in_folder(folder, [table.file_name] if table.url else ["*.zip"]):
        return found[0]
    members = Table(path=str(folder), member=table.settings.get("member", [])).member
    return folder if members and _in_folder(folder, members) else None
