"""What the figures and the report of the study `s` are made from, and what the report says."""

import html
import re
from unittest import mock

from driftcal.checking import resolve, validate
from driftcal.evaluation.trial_result import by_key
from driftcal.reporting.study_files import StudyFiles


def experiment_of(config):
    checked = validate(config)
    return resolve(checked.studies["s"], checked.datasets["d"])


def study_files(config, project=None):
    """Without a project there are no tables, which is enough for most captions."""
    experiment = experiment_of(config)
    if project is None:
        return StudyFiles(experiment, [])
    tables = list(project.results.glob("s/tables/*"))
    return StudyFiles(
        experiment,
        tables,
        by_key(list(project.results.glob("s/work/fits/*/*/*.npz"))),
        segments=project.results / "s/segments.parquet",
        ids=project.results / "work/d/ids.parquet",
    )


def compute_report(project, config):
    """Run the study and return its page. Figures are drawn, but their files are left empty.

    Rendering them takes most of such a run, and changes no word of the page.
    """
    with mock.patch("matplotlib.figure.Figure.savefig", lambda _, path, **options: path.touch()):
        project.compute(config, "all")
    return (project.results / "s/report.html").read_text()


def visible_text(page):
    """The words of a page, on one line and without its markup."""
    without_code = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page)
    return " ".join(html.unescape(re.sub("<[^>]*>", "", without_code)).split())
