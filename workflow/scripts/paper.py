"""Draw the figures and write the LaTeX of a comparison's key `paper`."""

from pathlib import Path

from driftcal.evaluation.trial_result import by_key
from driftcal.files import write_text
from driftcal.jobs.arguments import Inputs, Output, Outputs
from driftcal.jobs.settings import PaperSettings
from driftcal.paths import RESULTS
from driftcal.reporting.figures.base import save_with_captions
from driftcal.reporting.figures.paper import paper_figure
from driftcal.reporting.manifest import versions
from driftcal.reporting.paper.folder import paper_files
from driftcal.reporting.paper.study import paper_studies
from driftcal.reporting.study_files import StudyFiles


def main(
    settings: PaperSettings,
    tables: Inputs,
    trial_results: Inputs,
    segments: Inputs,
    ids: Inputs,
    png: Outputs,
    pdf: Outputs,
    paper: Outputs,
    captions: Output,
) -> None:
    files_by_study = {}
    for member in settings.members:
        folder = RESULTS / member.name
        files_by_study[member.name] = StudyFiles(
            member.experiment,
            _within(folder, tables),
            by_key(_within(folder, trial_results)),
            segments=_within(folder, segments)[0],
            ids=_within(RESULTS / "work" / member.study.dataset, ids)[0],
        )
    studies = paper_studies(files_by_study)
    figures = [paper_figure(studies, name) for name in studies[0].layout.paper.figures]
    caption_texts = save_with_captions(figures, settings.style, png, pdf, captions)
    datasets = [member.dataset for member in settings.members]
    paper_texts = paper_files(studies, datasets, caption_texts, versions())
    for path in paper:
        write_text(path, paper_texts[path.name])


def _within(folder: Path, paths: list[Path]) -> list[Path]:
    return [path for path in paths if path.is_relative_to(folder)]
