"""The jobs that fetch and read a dataset."""

from dataclasses import dataclass
from pathlib import Path

from driftcal.config.datasets import Dataset, Interactions, Items
from driftcal.data.locate import Download, locate
from driftcal.paths import DatasetPaths
from driftcal.pipeline import preflight
from driftcal.pipeline.planned import Planned

_SMALL_BYTES = 20 * 2**20
_BYTES_PER_ROW = 20


@dataclass
class DatasetJobs:
    ingest: Planned
    categories: Planned | None
    downloads: dict[str, Download]

    @classmethod
    def of(cls, name: str, dataset: Dataset) -> "DatasetJobs":
        interactions, categories, downloads = locate(dataset)
        ingest = _reading(interactions, dataset, downloads)
        ingest.spec |= {"dataset": name, "timezone": dataset.zone}
        raw = [*ingest.inputs, *ingest.hashed]
        size = dataset.synthetic.interactions * _BYTES_PER_ROW if dataset.synthetic else 0
        size += sum(path.stat().st_size if path.exists() else _SMALL_BYTES for path in raw)
        ingest.is_small = size < _SMALL_BYTES
        if not dataset.has_categories:
            return cls(ingest, None, downloads)
        tagging = _reading(categories, dataset, downloads)
        tagging.spec["dataset"] = name
        tagging.inputs.append(DatasetPaths(name).ids)
        return cls(ingest, tagging, downloads)


def _reading(
    table: Interactions | Items | None, dataset: Dataset, downloads: dict[str, Download]
) -> Planned:
    if table is None:
        assert dataset.synthetic is not None
        return Planned({"synthetic": dataset.synthetic.dump()})
    if download := downloads.get(table.path):
        # The spec must be the same before and after the download, so it cannot hold a new hash.
        job = Planned({"table": table.dump(), "checksum": download.checksum})
        (job.hashed if download.checksum else job.inputs).append(Path(table.path))
        return job
    hashes = preflight.table_files(table)
    return Planned(
        {"table": table.dump(), "content": preflight.combined(hashes)},
        hashed=list(map(Path, hashes)),
    )
