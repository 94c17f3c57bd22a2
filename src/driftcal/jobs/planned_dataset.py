"""A dataset before any job has read it: where its files are, and the settings to read them with."""

from pathlib import Path
from typing import Any

from driftcal.config.datasets import Categories, Dataset, Interactions, Items, Table
from driftcal.datasets.named_sources import locate
from driftcal.jobs.file_hashes import table_hashes
from driftcal.jobs.memo import remembered
from driftcal.jobs.settings import ReadSettings
from driftcal.limits import MEGABYTE
from driftcal.readers import folders

#: The jobs on a log below this size take seconds. A file still to be downloaded counts as this.
_SMALL_BYTES = 20 * MEGABYTE
_BYTES_PER_SYNTHETIC_ROW = 20
#: A table may be thousands of files, of which a rule lists no more than this as its inputs.
_LISTED_FILES = 100


class PlannedDataset:
    """Making one checks that its files exist and have the columns that the config names."""

    def __init__(self, given: Dataset) -> None:
        self.given = given
        log_table, category_table, self.downloads = locate(given)
        self.log = ReadSettings[Interactions](**self._to_read(log_table), timezone=given.zone)
        self.categories = None
        if given.has_categories:
            self.categories = ReadSettings[Categories](**self._to_read(category_table))
        if given.names:
            _require_columns(given.names)

        #: The bytes of its log.
        self.size = sum(
            path.stat().st_size if path.exists() else _SMALL_BYTES
            for path in self._all_files(log_table)
        )
        if given.synthetic:
            self.size += given.synthetic.interactions * _BYTES_PER_SYNTHETIC_ROW
        #: Whether its jobs take seconds, so that a cluster may bundle them.
        self.is_small = self.size < _SMALL_BYTES

    def input_files(self, table: Table | None) -> list[Path]:
        """Return the files that a rule lists. Snakemake would take braces for wildcards."""
        listed = self._all_files(table)[:_LISTED_FILES]
        return [path for path in listed if "{" not in str(path) and "}" not in str(path)]

    def _to_read(self, table: Interactions | Categories | None) -> dict[str, Any]:
        download = self.downloads.get(table.path) if table else None
        if table and not download:
            _require_columns(table)
        checksum = download.checksum if download else None
        # A published checksum fixes the content, even before the file is downloaded.
        user_files = [table] if table and not checksum else []
        return {
            "table": table,
            "synthetic": self.given.synthetic,
            "checksum": checksum,
            "user_files": user_files,
        }

    def _all_files(self, table: Table | None) -> list[Path]:
        if table is None:
            return []
        return [Path(table.path)] if table.path in self.downloads else folders.files(table)


def _require_columns(table: Interactions | Items) -> None:
    def check() -> None:
        # These import polars, which a run need not load once the check is remembered.
        from driftcal.datasets import interactions
        from driftcal.readers import tables

        wanted = table.wanted if isinstance(table, Items) else interactions.columns_read(table)
        tables.require(table, wanted)

    remembered(["columns", table.dump()], table_hashes(table), check)
