"""Turn a raw or a synthetic log into Parquet events."""

from driftcal.config.datasets import Interactions
from driftcal.datasets import interactions, synthetic
from driftcal.files import scratch
from driftcal.jobs.file_hashes import file_hashes
from driftcal.jobs.runner import Output
from driftcal.jobs.settings import Reading
from driftcal.readers.download import require_checksum


def main(
    settings: Reading[Interactions],
    events: Output,
    ids: Output,
    first_rows: Output,
    disliked: Output,
    summary: Output,
) -> None:
    with scratch(events.with_name("staging")) as folder:
        if table := settings.table:
            require_checksum(table.path, settings.checksum)
            log = interactions.read(table, settings.timezone, folder)
            log.summary["inputs"] = file_hashes(table)
        else:
            assert settings.synthetic
            log = synthetic.generate(settings.synthetic, settings.timezone)
        log.save(events, ids, first_rows, disliked, summary)
