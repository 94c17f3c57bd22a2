"""The findings of a `forward` study: its tables, its verdict and the verdict's sentences."""

import polars as pl

from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.study_results import StudyResults
from driftcal.protocols.base import SPLITS
from driftcal.protocols.samples.windows import LateRows
from driftcal.reporting.findings.common import Findings, gathered
from driftcal.reporting.sentences import notes
from driftcal.reporting.sentences import verdict as telling
from driftcal.reporting.tables import decision, examples, result_tables
from driftcal.verdict import retraining, signals
from driftcal.verdict.decide import compare, decide
from driftcal.verdict.fold import Fold, folds


def findings(results: StudyResults, data: StudyData, late_rows: LateRows | None) -> Findings:
    newest, *earlier = folds(results)
    estimates = _folds_table([newest, *earlier])
    validation, test = (estimates.filter(fold=1, split=s).drop("fold", "split") for s in SPLITS)
    best = result_tables.best(newest.validation, newest.test, on_validation=True)
    found = gathered(results, newest.test, result_tables.metrics(test, validation), best)
    found.tables["folds"] = estimates
    found.tables["signals"] = signals.table({"validation": newest.validation, "test": newest.test})
    experiment, choice = results.experiment, newest.choice
    options = experiment.forward_options
    noted = notes.that_apply(experiment, newest.chooser(), choice, newest.test) if choice else {}
    found.verdict = verdict = decide(newest, earlier, list(noted))
    chosen = choice.recommended if choice and verdict.recommended else None
    old = choice and (compare(newest, verdict, chosen) or choice.baseline)
    if options.retraining:
        found.tables["retraining"] = by_age = retraining.table(data, newest, chosen)
        verdict.retraining = retraining.advice(data, newest, chosen, by_age)
    pair = (old, chosen) if old and chosen and chosen in newest.test else None
    found.tables |= examples.shown_tables(results, data, pair)
    found.tables["decision"] = decision.table(verdict, experiment.metrics, options.min_users)
    found.headline = decision.readable(found.tables["decision"], experiment.metrics)
    told = telling.sentences(verdict, experiment, found.tables["most_shown"], late_rows)
    verdict.sentences = found.sentences = [*told, *dict.fromkeys(noted.values())]
    found.warnings += telling.warnings(verdict, experiment)
    return found


def _folds_table(all_folds: list[Fold]) -> pl.DataFrame:
    return pl.concat(
        result_tables.in_order(result_tables.estimates(results)).with_columns(
            fold=fold.number, split=pl.lit(split)
        )
        for fold in all_folds
        for split, results in zip(SPLITS, (fold.validation, fold.test), strict=True)
    )
