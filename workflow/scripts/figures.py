"""Draw a study's figures."""

from driftcal.evaluation.trial_result import by_key
from driftcal.files import write_json
from driftcal.jobs.arguments import Inputs, OptionalInput, Output, Outputs
from driftcal.jobs.settings import StudySettings
from driftcal.reporting.figures import style
from driftcal.reporting.figures.registry import KINDS
from driftcal.reporting.outline import outline_of
from driftcal.reporting.study_files import StudyFiles


def main(
    settings: StudySettings,
    tables: Inputs,
    trial_results: Inputs,
    graph: OptionalInput,
    png: Outputs,
    pdf: Outputs,
    captions: Output,
) -> None:
    figures = outline_of(settings.experiment).all_figures
    files = StudyFiles(settings.experiment, tables, by_key(trial_results), graph)
    with style.applied(settings.style) as notes:
        for figure, *paths in zip(figures, png, pdf, strict=True):
            style.save(KINDS[figure.kind].draw(files, figure.subject), paths)
    texts = [KINDS[kind].caption_of(files, subject) for kind, subject in figures]
    write_json(captions, {"captions": texts, "warnings": notes})
