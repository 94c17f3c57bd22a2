"""Check that the log spans a study's longest window."""

from driftcal.config.windows import require_span
from driftcal.files import read_json, write_json
from driftcal.jobs.frame import Input, Output
from driftcal.jobs.settings import Span


def main(settings: Span, timeline: Input, span: Output) -> None:
    if settings.length:
        require_span(read_json(timeline), settings.length, "windows.lengths")
    write_json(span, settings.length)
