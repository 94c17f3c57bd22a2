"""Where the files of a named source, such as ml-1m, are or will be downloaded to."""

from pathlib import Path
from typing import Any, NamedTuple

from driftcal.config.base import as_list
from driftcal.config.datasets import Categories, Dataset, Interactions
from driftcal.config.sources import SOURCES, Published
from driftcal.readers import folders
from driftcal.readers.archives import TAR_ENDINGS
from driftcal.readers.download import Download
from driftcal.readers.folders import MissingFileError

DOWNLOADS = Path("downloads")


class Located(NamedTuple):
    """A dataset's tables, with their paths."""

    interactions: Interactions | None
    categories: Categories | None
    #: By path, the files that come from a download, whether or not they are there yet.
    downloads: dict[str, Download]


def locate(dataset: Dataset) -> Located:
    """Return a dataset's tables, with a named source's paths and columns filled in."""
    if not dataset.source:
        return Located(dataset.interactions, dataset.categories, {})
    source = SOURCES[dataset.source]
    locator = _Locator(dataset, dataset.source)
    interactions = Interactions(**locator.settings(source.interactions))
    categories = dataset.categories
    if source.categories and not categories:
        categories = Categories(**locator.settings(source.categories))
    return Located(interactions, categories, locator.downloads)


class _Locator:
    """Looks for a source's tables: first in the user's copy, and then among the downloads."""

    def __init__(self, dataset: Dataset, name: str) -> None:
        self.dataset = dataset
        self.name = name
        self.source = SOURCES[name]
        self.download_folder = DOWNLOADS / self.source.folder
        self.downloads: dict[str, Download] = {}
        self.copy = Path(dataset.path).expanduser() if dataset.path else None
        if self.copy and not self.copy.exists():
            raise MissingFileError(f"no file or folder at {self.copy}, given as the copy of {name}")

    def settings(self, table: Published) -> dict[str, Any]:
        """Return the table's settings with its path, and record a download if it comes from one."""
        return {**table.settings, "path": self._in_copy(table) or self._in_downloads(table)}

    def _in_copy(self, table: Published) -> Path | None:
        if self.copy is None:
            return None
        if self.copy.is_dir():
            return _find(table, self.copy)
        # A single file is taken for the one that holds the log. Another may lie beside it.
        if self.copy.is_file() and table.url == self.source.interactions.url:
            return self.copy
        return _find(table, self.copy.parent)

    def _in_downloads(self, table: Published) -> Path:
        existing = _find(table, self.download_folder)
        target = self.download_folder / table.file_name
        path = existing or target
        # A folder that is given as the copy must hold the log, and never leads to a download.
        is_log = table is self.source.interactions
        if self.copy and self.copy.is_dir() and (is_log or not path.exists()):
            raise self._missing_from_copy(table)
        if not table.url and not existing:
            raise MissingFileError(
                f"{self.name} cannot be downloaded: put its {' or '.join(_members(table))} files, "
                f"or their archive, in {self.download_folder}, or set the dataset's path"
            )
        if table.url and path == target:
            mirror = self.dataset.mirror
            url = f"{mirror.rstrip('/')}/{table.file_name}" if mirror else table.url
            checksum = self.dataset.checksums.get(table.file_name, table.checksum)
            self.downloads[str(target)] = Download(url, checksum, str(target))
        return path

    def _missing_from_copy(self, table: Published) -> MissingFileError:
        names = [name for name in (table.file_name, *_members(table)) if name]
        alternative = ", or leave path out to download it" if table.url else ""
        return MissingFileError(
            f"{self.copy}, given as the copy of {self.name}, holds no {' or '.join(names)}. "
            f"Put it there{alternative}"
        )


def _members(table: Published) -> list[str]:
    """Return the patterns for the table's files within the published archive."""
    return list(as_list(table.settings.get("member", [])))


def _find(table: Published, folder: Path) -> Path | None:
    """Return the published file in a folder, or the folder itself if it was unpacked there."""
    names = folders.names_below(folder) if folder.is_dir() else []
    is_unpacked = bool(folders.select(names, _members(table))) if _members(table) else False
    if table.url:
        patterns = [table.file_name, table.file_name.removesuffix(".gz")]
    elif is_unpacked:
        return folder
    else:  # With no address, the archive's name is not known either.
        patterns = [f"*{ending}" for ending in (".zip", *TAR_ENDINGS)]
    if matches := folders.select(names, patterns):
        return folder / matches[0]
    return folder if is_unpacked else None
