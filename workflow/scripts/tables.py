"""Describe a study's data, and gather its outcomes into tables, a verdict and a few sentences."""

from driftcal.compute import sparse, threads
from driftcal.datasets import parquet
from driftcal.datasets.categories import item_names
from driftcal.datasets.log import Log
from driftcal.evaluation.trial_result import by_key
from driftcal.files import read_json, write_text
from driftcal.jobs.runner import Input, Inputs, OptionalInput, Output, Outputs
from driftcal.jobs.settings import StudyJob
from driftcal.protocols.samples.sample import by_name
from driftcal.protocols.samples.timeline import Timeline
from driftcal.reporting.findings.common import StudyResults
from driftcal.reporting.tables.description import StudyData
from driftcal.reporting.tables.export import readable_dataset, readable_summary, write_tables


def main(
    settings: StudyJob,
    dataset: Inputs,
    timeline: Inputs,
    span: Input,
    samples: Inputs,
    categories: OptionalInput,
    sources: Inputs,
    trial_results: Inputs,
    tables: Outputs,
    segments: Output,
    summary: Output,
    model_threads: int,
) -> None:
    threads.allow(model_threads)  # polars stays on one, so that its sums keep their order.
    protocol, log = settings.protocol, Log.load(*dataset)
    rows = Timeline.load(*timeline), by_name(samples), sparse.load(categories)
    source = StudyData(
        protocol, log, settings.prepare, *rows, item_names(settings.names, log.ids.items)
    )
    data = protocol.describe(source)
    data.warnings[:0] = dict.fromkeys(
        w for one in sources for w in read_json(one).get("warnings", [])
    )
    found = protocol.findings(StudyResults(protocol, by_key(trial_results), data, source))
    printed = {
        "dataset": readable_dataset(data.tables["dataset"]),
        "summary": readable_summary(found.tables["summary"], protocol),
    }
    write_tables(tables, data.tables | found.tables, printed, found.verdict)
    parquet.write(segments, data.segments)
    write_text(summary, found.text)
