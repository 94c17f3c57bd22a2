"""Cut samples from the timeline, and write their rows with the users' own IDs."""

from driftcal.datasets import storage
from driftcal.datasets.log import Log
from driftcal.jobs.arguments import Inputs, Outputs
from driftcal.jobs.settings import SampleSettings
from driftcal.protocols.samples.sample import by_name
from driftcal.protocols.samples.timeline import Timeline


def main(
    settings: SampleSettings,
    dataset: Inputs,
    timeline: Inputs,
    part: str,
    samples: Outputs,
    records: Outputs,
) -> None:
    protocol, log = settings.protocol, Log.load(*dataset)
    cut_samples = protocol.cut(part, Timeline.load(*timeline), log, settings.prepare)
    for path in samples:
        next(cut_samples).save(path)  # No name holds the sample, so it is freed before the next.
    tables = protocol.records(part, by_name(samples), log)
    for path, pieces in zip(records, tables, strict=True):
        storage.write(path, pieces)
