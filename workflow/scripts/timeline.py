"""Prepare a study's log and number its windows."""

from driftcal.datasets.log import Log
from driftcal.jobs.arguments import Inputs, Output
from driftcal.jobs.settings import TimelineSettings
from driftcal.protocols.samples import timeline


def main(settings: TimelineSettings, dataset: Inputs, rows: Output, summary: Output) -> None:
    log = Log.load(*dataset)
    numbered = timeline.build(log, settings.prepare, settings.cutting, settings.has_cutoff)
    if settings.has_cutoff:
        numbered.save(rows, summary)
    else:
        numbered.save_collapsed(rows, summary, len(log.ids.users))
