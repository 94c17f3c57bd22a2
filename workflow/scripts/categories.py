"""Turn a file of categories into a matrix over the log's items."""

from driftcal.compute import sparse
from driftcal.config.datasets import Categories
from driftcal.data import categories, notices, synthetic
from driftcal.data.download import require_checksum
from driftcal.data.log import Ids
from driftcal.files import write_json
from driftcal.jobs.checks import file_hashes
from driftcal.jobs.frame import Input, Output
from driftcal.jobs.settings import Reading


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
