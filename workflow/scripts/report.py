"""Write a study's manifest, its HTML report and its files for a paper."""

from driftcal.evaluation.trial_result import by_key
from driftcal.files import read_json, write_json, write_text
from driftcal.jobs.arguments import Input, Inputs, Output, Outputs
from driftcal.jobs.settings import ReportSettings
from driftcal.reporting.manifest import manifest_of
from driftcal.reporting.paper.folder import paper_files
from driftcal.reporting.paper.study import paper_studies
from driftcal.reporting.report.page import render
from driftcal.reporting.study_files import StudyFiles


def main(
    settings: ReportSettings,
    sources: Inputs,
    tables: Inputs,
    trial_results: Inputs,
    segments: Input,
    ids: Input,
    summary: Input,
    images: Inputs,
    captions: Input,
    manifest: Output,
    page: Output,
    paper: Outputs,
) -> None:
    recorded = manifest_of(settings.config, [read_json(path) for path in sources], settings.files)
    write_json(manifest, recorded)
    files = StudyFiles(
        settings.experiment, tables, by_key(trial_results), segments=segments, ids=ids
    )
    caption_texts = read_json(captions)["captions"]
    summary_text = summary.read_text(encoding="utf-8")
    write_text(page, render(settings.name, files, images, caption_texts, summary_text, recorded))
    studies = paper_studies({settings.name: files})
    paper_texts = paper_files(studies, [settings.dataset], caption_texts, recorded["versions"])
    for path in paper:
        write_text(path, paper_texts[path.name])
