"""What the figures and the report of the study `s` are made from, and what the report says."""

import html
import re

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
        experiment, tables, by_key(list(project.results.glob("s/work/fits/*/*/*.npz")))
    )


def visible_text(page):
    """The words of a page, on one line and without its markup."""
    without_code = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page)
    return " ".join(html.unescape(re.sub("<[^>]*>", "", without_code)).split())
