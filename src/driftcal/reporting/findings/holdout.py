"""The findings of a study that holds out single rows. It describes, and gives no verdict."""

from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.study_results import StudyResults
from driftcal.reporting.findings.common import Findings, common_findings
from driftcal.reporting.sentences import dates
from driftcal.reporting.sentences.holdout import best_models, best_windows
from driftcal.reporting.tables import result_tables
from driftcal.reporting.tables.description import Description


def holdout_findings(results: StudyResults, data: StudyData, description: Description) -> Findings:
    experiment = results.experiment
    validation, test = results.on(1, "validation"), results.on(1, "test")
    metrics = result_tables.metrics(
        result_tables.estimates(test), result_tables.ndcg_estimates(validation)
    )
    # Nothing is deployed, so the test values may pick each best history.
    best = result_tables.best(validation, test, chosen_on="test")
    findings = common_findings(results, data, test, metrics, best)
    if experiment.study.windows:
        findings.sentences = best_windows(best, experiment)
    else:
        findings.sentences = best_models(findings.tables["summary"], experiment)
    size = experiment.study.window_size
    findings.sentences += dates.of_holdout(description.used_span, size, data.log.zone)
    return findings
