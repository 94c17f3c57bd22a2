"""Turn a raw or a synthetic log into Parquet events."""

from driftcal.config.datasets import Interactions
from driftcal.datasets.loading import load_log
from driftcal.files import scratch
from driftcal.jobs.arguments import Output
from driftcal.jobs.file_hashes import table_hashes
from driftcal.jobs.settings import ReadSettings
from driftcal.readers.download import require_checksum


def main(
    settings: ReadSettings[Interactions],
    events: Output,
    ids: Output,
    first_rows: Output,
    disliked: Output,
    summary: Output,
) -> None:
    if settings.table:
        require_checksum(settings.table.path, settings.checksum)
    with scratch(events.with_name("staging")) as folder:
        log = load_log(settings.source, settings.timezone, folder)
        if settings.table:
            log.summary["inputs"] = table_hashes(settings.table)
        log.save(events, ids, first_rows, disliked, summary)
