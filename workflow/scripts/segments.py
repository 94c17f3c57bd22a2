"""Read the file that divides the log's users into segments."""

from driftcal.config.segments import SegmentsFile
from driftcal.datasets import storage, user_columns
from driftcal.datasets.log import Ids
from driftcal.files import write_json
from driftcal.jobs.arguments import Input, Output
from driftcal.jobs.file_hashes import table_hashes
from driftcal.jobs.settings import ReadSettings
from driftcal.readers import data_warnings


def main(
    settings: ReadSettings[SegmentsFile], ids: Input, columns: Output, summary: Output
) -> None:
    assert settings.table is not None
    hashes = table_hashes(settings.table)
    with data_warnings.collected() as warnings:
        storage.write(columns, [user_columns.read(settings.table, Ids.load(ids).users)])
    write_json(summary, {"inputs": hashes, "warnings": warnings})
