"""A study's findings under any protocol, with the tables and warnings on its data."""

from driftcal.evaluation.aged_lists import AgeCache
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.study_results import StudyResults
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.reporting.findings.common import Findings
from driftcal.reporting.findings.forward import forward_findings
from driftcal.reporting.findings.holdout import holdout_findings
from driftcal.reporting.tables.description import describe_samples
from driftcal.reporting.tables.periods import describe_periods
from driftcal.verdict.replays import FinishedReplays


def findings_of(
    data: StudyData,
    trial_results: dict[tuple[str, str, int], TrialResultFile],
    reading_warnings: list[str],
    replayed: FinishedReplays | None,
    age_cache: AgeCache,
) -> Findings:
    """Return all that the job `tables` writes. `reading_warnings` arose while the log was read."""
    has_cutoff = data.experiment.protocol.has_cutoff
    description = describe_periods(data) if has_cutoff else describe_samples(data)
    results = StudyResults(
        data.experiment, trial_results, description.members, description.evaluated_users
    )
    if has_cutoff:
        findings = forward_findings(results, data, description, replayed, age_cache)
    else:
        findings = holdout_findings(results, data, description)
    findings.tables |= description.tables
    findings.segments = description.segments
    findings.warnings = [*reading_warnings, *description.warnings, *findings.warnings]
    if findings.verdict:
        # verdict.json holds the words too.
        findings.verdict.sentences = findings.sentences
        findings.verdict.warnings = findings.warnings
    return findings
