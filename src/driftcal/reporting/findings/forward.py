"""The findings of a `forward` study: its verdict, its tables and its sentences."""

from driftcal.evaluation.aged_lists import AgeCache, AgedLists
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.study_results import StudyResults
from driftcal.reporting.findings.common import Findings, common_findings
from driftcal.reporting.sentences import missing_results
from driftcal.reporting.sentences.refresh import refresh_warnings
from driftcal.reporting.sentences.short import short_verdict
from driftcal.reporting.sentences.verdict import verdict_sentences, verdict_warnings
from driftcal.reporting.tables import decision, examples, forward_tables, refresh, result_tables
from driftcal.reporting.tables.description import Description
from driftcal.verdict import refreshing, retraining
from driftcal.verdict.dates import verdict_times
from driftcal.verdict.decide import decide
from driftcal.verdict.fold import Fold, folds_of
from driftcal.verdict.notes import notes_on
from driftcal.verdict.replays import FinishedReplays
from driftcal.verdict.result import ReachShares


def forward_findings(
    results: StudyResults,
    data: StudyData,
    description: Description,
    replayed: FinishedReplays | None,
    age_cache: AgeCache,
) -> Findings:
    experiment = results.experiment
    folds = folds_of(results)
    newest = folds[0]
    findings = _results_of_all_settings(results, data, folds)

    notes = []
    if newest.choice:
        notes = notes_on(newest.choice, newest.evidence, newest.test, experiment)
    aged = AgedLists(data, age_cache)
    tested_by_age = retraining.tested_by_age(aged, newest)
    verdict = decide(folds, notes, retraining.advice(aged, newest, tested_by_age))
    times = verdict_times(folds, description.used_span, description.period_spans, data.log.zone)
    verdict.dates = times.dates()
    verdict.reach = ReachShares.of(experiment.forward.reach(data.newest_fold("test").sample))
    verdict.is_filtered = bool(data.steps)

    tables = findings.tables
    tables["decision"] = decision.table(
        verdict, experiment, newest.options.verdict_options.reference
    )
    tables["retraining"] = forward_tables.retraining(tested_by_age, newest.recommended)
    if replayed:
        verdict.refreshing = refreshing.advice(replayed, newest)
        tables["refresh"] = refresh.table(replayed, experiment)
        findings.warnings += refresh_warnings(verdict, replayed.refusing, experiment)
    tables |= examples.tables(newest, data)

    findings.verdict = verdict
    verdict.short = short_verdict(verdict, experiment, description.late_rows)
    findings.headline = decision.readable(verdict, experiment)
    findings.sentences += verdict_sentences(
        verdict, notes, experiment, tables["most_shown"], description.late_rows, times
    )
    findings.warnings += verdict_warnings(verdict, experiment)
    return findings


def _results_of_all_settings(results: StudyResults, data: StudyData, folds: list[Fold]) -> Findings:
    """Return the findings that do not depend on what the verdict chooses."""
    newest = folds[0]
    of_all_folds = forward_tables.folds(folds)
    test = of_all_folds.filter(fold=1, split="test").drop("fold", "split")
    validation = of_all_folds.filter(fold=1, split="validation").drop("fold", "split")
    metrics = result_tables.metrics(test, validation)
    best = result_tables.best(newest.validation, newest.test, chosen_on="validation")
    findings = common_findings(results, data, newest.test, metrics, best)
    findings.tables["folds"] = of_all_folds
    tests = [fold.test for fold in folds]
    findings.tables["pooled"] = forward_tables.pooled(tests)
    findings.warnings += missing_results.not_pooled(results.experiment, tests)
    findings.tables["signals"] = forward_tables.signals(newest)
    return findings
