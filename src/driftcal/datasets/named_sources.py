"""Where a named source's files are or will be."""

from pathlib import Path
from typing import Any, NamedTuple

from driftcal.config.base import as_list
from driftcal.config.datasets import Categories, Dataset, Interactions
from driftcal.config.sources import SOURCES, Published
from driftcal.readers.archives import TAR_ENDINGS
from driftcal.readers.download import Download
from driftcal.readers.folders import MissingFileError, below, chosen

DOWNLOADS = Path("downloads")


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
        if copy and copy.is_dir() and (table is source.interactions or not target.exists()):
            wanted = [*filter(None, [table.file_name]), *_members(table)]
            other_way = ", or leave path out to download it" if table.url else ""
            raise MissingFileError(
                f"{copy}, given as the copy of {dataset.source}, holds no {' or '.join(wanted)}. "
                f"Put it there{other_way}"
            )
        if table.url and target == home / table.file_name:
            url = f"{dataset.mirror.rstrip('/')}/{table.file_name}" if dataset.mirror else table.url
            checksum = dataset.checksums.get(table.file_name, table.checksum)
            downloads[str(target)] = Download(url, checksum, str(target))
        elif not table.url and not _find(table, home):
            raise MissingFileError(
                f"{dataset.source} cannot be downloaded: put its "
                f"{' or '.join(_members(table))} files, or their archive, in {home}, "
                "or set the dataset's path"
            )
        return {**table.settings, "path": target}

    log, categories = Interactions(**place(source.interactions)), dataset.categories
    if source.categories and not categories:
        categories = Categories(**place(source.categories))
    return Located(log, categories, downloads)


def _members(table: Published) -> list[str]:
    return list(as_list(table.settings.get("member", [])))


def _find(table: Published, folder: Path) -> Path | None:
    """The published file in `folder`, packed or not, or `folder` if it holds its members."""
    names = below(folder) if folder.is_dir() else []
    if table.url:
        own = [table.file_name, table.file_name.removesuffix(".gz")]
    elif chosen(names, _members(table)):
        own = []
    else:
        own = [f"*{ending}" for ending in (".zip", *TAR_ENDINGS)]
    if own and (found := chosen(names, own)):
        return folder / found[0]
    return folder if _members(table) and chosen(names, _members(table)) else None
