"""The findings of a study that holds out single rows. It describes, and gives no verdict."""

from driftcal.evaluation.study_results import StudyResults
from driftcal.reporting.findings.common import Findings, gathered
from driftcal.reporting.sentences import holdout
from driftcal.reporting.tables import result_tables


def findings(results: StudyResults) -> Findings:
    """Each best history is picked by its test values, since nothing is deployed."""
    experiment = results.experiment
    validation, test = results.on(1, "validation"), results.on(1, "test")
    metrics = result_tables.metrics(
        result_tables.estimates(test), result_tables.estimates(validation, ["ndcg"])
    )
    best = result_tables.best(validation, test, on_validation=False)
    found = gathered(results, test, metrics, best)
    if experiment.study.windows:
        found.sentences = holdout.of_windows(found.tables["best"], experiment)
    else:
        found.sentences = holdout.of_models(found.tables["summary"], experiment)
    return found
