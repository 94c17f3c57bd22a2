"""Check that the log spans all the windows that a study asks for."""

from driftcal.config.windows import require_span
from driftcal.files import read_json, write_json
from driftcal.jobs.arguments import Input, Output
from driftcal.jobs.settings import SpanSettings


def main(settings: SpanSettings, timeline: Input, span: Output) -> None:
    for setting, count in settings.needed.items():
        require_span(read_json(timeline), count, setting)
    write_json(span, settings.needed)
