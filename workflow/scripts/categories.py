"""Turn a file of categories into a matrix over the log's items."""

from driftcal.compute import sparse
from driftcal.config.datasets import Categories
from driftcal.datasets import categories, synthetic
from driftcal.datasets.log import Ids
from driftcal.files import write_json
from driftcal.jobs.file_hashes import file_hashes
from driftcal.jobs.runner import Input, Output
from driftcal.jobs.settings import Reading
from driftcal.readers import notices
from driftcal.readers.download import require_checksum


def main(settings: Reading[Categories], ids: Input, matrix: Output, summary: Output) -> None:
    warnings: list[str] = []
    if table := settings.table:
        require_checksum(table.path, settings.checksum)
        with notices.collected() as warnings:
            sparse.save(matrix, categories.read(table, Ids.load(ids).items))
    else:
        assert settings.synthetic
        sparse.save(matrix, synthetic.item_categories(settings.synthetic))
    write_json(summary, {"inputs": file_hashes(table) if table else {}, "warnings": warnings})
