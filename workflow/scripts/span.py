"""Check that the log spans all the windows that a study asks for."""

from driftcal.config.windows import require_span
from driftcal.files import read_json, write_json
from driftcal.jobs.runner import Input, Output
from driftcal.jobs.settings import Span


def main(settings: Span, timeline: Input, span: Output) -> None:
    for setting, count in settings.needed.items():
        require_span(read_json(timeline), count, setting)
    write_json(span, settings.needed)
