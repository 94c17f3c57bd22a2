"""A study's findings under any protocol, with the tables and warnings on its data."""

from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.study_results import StudyResults
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.reporting.findings import forward, holdout
from driftcal.reporting.findings.common import Findings
from driftcal.reporting.tables.description import of_samples
from driftcal.reporting.tables.periods import of_periods


def findings_of(
    data: StudyData,
    trial_results: dict[tuple[str, str, int], TrialResultFile],
    reading_warnings: list[str],
) -> Findings:
    has_cutoff = data.experiment.protocol.has_cutoff
    description = of_periods(data) if has_cutoff else of_samples(data)
    results = StudyResults(data.experiment, trial_results, description.thirds, description.users)
    if has_cutoff:
        findings = forward.findings(results, data, description.late_rows)
    else:
        findings = holdout.findings(results)
    findings.tables |= description.tables
    findings.segments = description.segments
    findings.warnings = [*reading_warnings, *description.warnings, *findings.warnings]
    if findings.verdict:
        findings.verdict.warnings = findings.warnings
    return findings
