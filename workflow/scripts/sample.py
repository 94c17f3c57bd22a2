"""Cut samples from the timeline, and write their rows with the users' own IDs."""

from driftcal.datasets import parquet
from driftcal.datasets.log import Log
from driftcal.jobs.runner import Inputs, Outputs
from driftcal.jobs.settings import StudyJob
from driftcal.protocols.samples.sample import by_name
from driftcal.protocols.samples.timeline import Timeline


def main(
    settings: StudyJob,
    dataset: Inputs,
    timeline: Inputs,
    part: str,
    samples: Outputs,
    records: Outputs,
) -> None:
    protocol, log = settings.protocol, Log.load(*dataset)
    cut = protocol.cut(part, Timeline.load(*timeline), log, settings.prepare)
    for path in samples:
        next(cut).save(path)
    for path, frames in zip(records, protocol.records(part, by_name(samples), log), strict=True):
        parquet.write(path, frames)
