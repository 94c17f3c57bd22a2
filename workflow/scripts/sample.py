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
    job: str,
    samples: Outputs,
    split_tables: Outputs,
) -> None:
    protocol, log = settings.protocol, Log.load(*dataset)
    cut_samples = protocol.cut(job, Timeline.load(*timeline), log, settings.prepare)
    for path in samples:
        next(cut_samples).save(path)  # No name holds the sample, so it is freed before the next.
    tables = protocol.split_tables(job, by_name(samples), log)
    for path, pieces in zip(split_tables, tables, strict=True):
        storage.write(path, pieces)
