"""Write a study's manifest, its HTML report and its files for a paper."""

from driftcal.files import read_json, write_json, write_text
from driftcal.jobs.arguments import Input, Inputs, Output, Outputs
from driftcal.jobs.settings import ReportSettings
from driftcal.reporting.manifest import manifest_of
from driftcal.reporting.paper import folder as writing
from driftcal.reporting.report.page import render
from driftcal.reporting.study_files import StudyFiles


def main(
    settings: ReportSettings,
    sources: Inputs,
    tables: Inputs,
    summary: Input,
    images: Inputs,
    captions: Input,
    manifest: Output,
    page: Output,
    paper: Outputs,
) -> None:
    recorded = manifest_of(settings.config, list(map(read_json, sources)), settings.files)
    write_json(manifest, recorded)
    files, findings = StudyFiles(settings.experiment, tables), summary.read_text(encoding="utf-8")
    described = read_json(captions)["captions"]
    write_text(page, render(settings.name, files, images, described, findings, recorded))
    texts = writing.texts(settings.experiment, files.table, described, recorded)
    for path in paper:
        write_text(path, texts[path.name])
