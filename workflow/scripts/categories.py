"""Turn a file of categories into a matrix over the log's items."""

from driftcal.compute import sparse
from driftcal.config.datasets import Categories
from driftcal.datasets.categories import load_categories
from driftcal.datasets.log import Ids
from driftcal.files import write_json
from driftcal.jobs.arguments import Input, Output
from driftcal.jobs.file_hashes import table_hashes
from driftcal.jobs.settings import ReadSettings
from driftcal.readers import data_warnings
from driftcal.readers.download import require_checksum


def main(settings: ReadSettings[Categories], ids: Input, matrix: Output, summary: Output) -> None:
    hashes = {}
    if settings.table:
        require_checksum(settings.table.path, settings.checksum)
        hashes = table_hashes(settings.table)
    with data_warnings.collected() as warnings:
        sparse.save(matrix, load_categories(settings.source, Ids.load(ids).items))
    write_json(summary, {"inputs": hashes, "warnings": warnings})
