"""Write a study's manifest and its HTML report."""

from driftcal.analysis.manifest import manifest_of
from driftcal.files import read_json, write_json, write_text
from driftcal.jobs.frame import Input, Inputs, Output
from driftcal.jobs.settings import Reporting
from driftcal.plots.report import render
from driftcal.plots.study_files import StudyFiles


def main(
    settings: Reporting,
    sources: Inputs,
    tables: Inputs,
    summary: Input,
    images: Inputs,
    captions: Input,
    manifest: Output,
    page: Output,
) -> None:
    recorded = manifest_of(settings.config, list(map(read_json, sources)), settings.files)
    write_json(manifest, recorded)
    files, findings = StudyFiles(settings.protocol, tables), summary.read_text(encoding="utf-8")
    write_text(
        page,
        render(settings.name, files, images, read_json(captions)["captions"], findings, recorded),
    )
