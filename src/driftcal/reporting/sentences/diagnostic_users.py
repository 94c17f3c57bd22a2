"""Sentences that say when ablations and older lists were measured on only some of the users."""

from collections.abc import Iterator

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.study_files import StudyFiles
from driftcal.verdict.result import Verdict


def in_verdict(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    measured = []
    if verdict.learning:
        measured.append(
            f"what {verdict.learning.model} loses without a signal or with less history"
        )
    if verdict.retraining:
        measured.append("what older lists lose")
    if measured and (users := _sample(verdict, experiment)):
        yield f"To save time, {users} were used to measure {', and '.join(measured)}."


def in_caption(files: StudyFiles) -> str:
    users = _sample(files.verdict, files.experiment) if files.has_verdict else None
    return f"The values are those of {users}." if users else ""


def _sample(verdict: Verdict, experiment: Experiment) -> str | None:
    """Return the words for those users, or None if no period has more than `diagnostic_users`."""
    limit = experiment.forward_options.diagnostic_users
    folds = [verdict, *verdict.folds]
    if limit is None or all(max(fold.users, fold.validation_users) <= limit for fold in folds):
        return None
    return f"at most {limit:,} randomly drawn users of each period"
