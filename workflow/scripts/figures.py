"""Draw a study's figures, and write their captions."""

from driftcal.evaluation.trial_result import by_key
from driftcal.jobs.arguments import Input, Inputs, OptionalInput, Output, Outputs
from driftcal.jobs.settings import StudySettings
from driftcal.reporting.figures.base import save_with_captions
from driftcal.reporting.figures.registry import FIGURES
from driftcal.reporting.outline import outline_of
from driftcal.reporting.study_files import StudyFiles


def main(
    settings: StudySettings,
    tables: Inputs,
    trial_results: Inputs,
    graph: OptionalInput,
    segments: Input,
    ids: Input,
    png: Outputs,
    pdf: Outputs,
    captions: Output,
) -> None:
    files = StudyFiles(settings.experiment, tables, by_key(trial_results), graph, segments, ids)
    entries = outline_of(settings.experiment).all_figures
    figures = [FIGURES[entry.kind](files, entry.subject) for entry in entries]
    save_with_captions(figures, settings.style, png, pdf, captions)
