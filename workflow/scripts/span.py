"""Check that the log spans all the windows that a study asks for, and has fine enough times."""

from driftcal.config.windows import require_span
from driftcal.files import read_json, write_json
from driftcal.jobs.arguments import Input, Output
from driftcal.jobs.settings import SpanSettings


def main(settings: SpanSettings, timeline: Input, rows: Input, span: Output) -> None:
    for setting, count in settings.needed.items():
        require_span(read_json(timeline), count, setting)
    if settings.intervals:
        # These import polars, which most studies can do without here.
        from driftcal.datasets.storage import scan
        from driftcal.protocols.samples.resolution import require_fine_times

        require_fine_times(scan(rows), settings.intervals)
    write_json(span, settings.needed)
