"""Prepare a study's log and number its windows."""

from driftcal.data import timeline
from driftcal.data.log import Log
from driftcal.jobs.frame import Inputs, Output
from driftcal.jobs.settings import Numbering


def main(settings: Numbering, dataset: Inputs, rows: Output, summary: Output) -> None:
    log = Log.load(*dataset)
    built = timeline.build(log, settings.prepare, settings.cutting, settings.has_cutoff)
    built.save(rows, summary, None if settings.has_cutoff else len(log.ids.users))
