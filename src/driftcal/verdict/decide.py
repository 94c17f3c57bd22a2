"""The verdict as a whole: the newest fold's choice, its test results, and what bears it out."""

import numpy as np

from driftcal.evaluation.split_results import Setting
from driftcal.protocols.histories.base import ALL, History
from driftcal.stats.series import mean
from driftcal.verdict import signals
from driftcal.verdict.against import compare_with, rival_of
from driftcal.verdict.differences import Comparison, differences
from driftcal.verdict.fold import Fold
from driftcal.verdict.histories import best_plain_by_model, equally_good_histories
from driftcal.verdict.notes import Note
from driftcal.verdict.result import (
    Decided,
    Differences,
    OverFolds,
    Retraining,
    Undecided,
    Verdict,
    nan_to_none,
)
from driftcal.verdict.rule import Choice
from driftcal.verdict.shortfalls import shortfalls


def decide(folds: list[Fold], notes: list[Note], retraining: Retraining | None) -> Verdict:
    """Return the verdict of the newest fold, which is the first. The others serve as a check.

    The notes and the advice on retraining are passed in, since the caller reports more of them
    than the verdict holds.
    """
    newest = folds[0]
    if newest.choice is None:
        verdict = _insufficient_data(newest)
    else:
        verdict = _with_choice(folds, newest.choice, notes)
    if newest.options.retraining:
        verdict.retraining = retraining
    return verdict


def _insufficient_data(fold: Fold) -> Verdict:
    return Verdict(
        status="insufficient_data",
        **fold.user_counts(),
        recommended=None,
        baseline=None,
        differences=None,
        simple_rule=None,
        simple_rule_differences=None,
        notes=_note_on_skipped_models(fold) if fold.has_enough_users() else ["too_few_users"],
    )


def _with_choice(folds: list[Fold], choice: Choice, notes: list[Note]) -> Verdict:
    fold, *earlier_folds = folds
    evidence, chosen = fold.evidence, choice.setting
    equally_good = equally_good_histories(evidence, chosen)
    earlier = [_earlier_decision(other, [chosen.history, *equally_good]) for other in earlier_folds]
    agreements = [decision.agrees for decision in earlier if decision.agrees is not None]
    best_histories = best_plain_by_model(evidence)
    verdict = Verdict(
        status="ok" if choice.meets_requirements else "requirements_not_met",
        **fold.user_counts(),
        recommended=None,
        baseline=fold.with_test_metrics(choice.baseline),
        differences=None,
        simple_rule=fold.with_test_metrics(choice.simple_rule) if choice.simple_rule else None,
        simple_rule_differences=None,
        validation_periods=len(evidence.periods),
        history_effect=_history_effect(fold, chosen),
        equally_good=[fold.named_history(history) for history in equally_good],
        segments={name: fold.decision(name) for name in fold.test.segments if name != "all"},
        folds=earlier,
        folds_agree=all(agreements) if agreements else None,
        over_folds=_over_folds(folds),
        most_accurate=fold.with_test_metrics(evidence.most_accurate(evidence.settings)),
        best_histories={
            model: fold.with_test_metrics(best) for model, best in best_histories.items()
        },
        shortfalls=shortfalls(fold, choice),
        learning=signals.ablation_losses(evidence),
        notes=[name for note in notes for name in note.names] + _note_on_skipped_models(fold),
    )
    if choice.meets_requirements:
        verdict.recommended = fold.with_test_metrics(chosen)
        verdict.differences = differences([Comparison(fold.test, chosen, choice.baseline)])
        if choice.simple_rule:
            with_simple_rule = Comparison(fold.test, chosen, choice.simple_rule)
            verdict.simple_rule_differences = differences([with_simple_rule])
    else:
        verdict.nearest = fold.with_test_metrics(chosen)
    # Like `nearest`, these keys are in the file only where they are set.
    if rival := rival_of(fold):
        verdict.against = compare_with(rival, fold)
    if counts := _counts_of_outside_lists(fold):
        verdict.outside = counts
    return verdict


def _note_on_skipped_models(fold: Fold) -> list[str]:
    return ["model_skipped"] if fold.results.skipped(fold.number) else []


def _earlier_decision(earlier_fold: Fold, good_histories: list[History]) -> Decided | Undecided:
    """Return an earlier fold's decision, which agrees if it chose one of `good_histories`."""
    recommended = earlier_fold.recommended
    decision = earlier_fold.decision()
    decision.fold = earlier_fold.number
    decision.agrees = None if recommended is None else recommended.history in good_histories
    return decision


def _history_effect(fold: Fold, chosen: Setting) -> Differences | None:
    """Return the differences from the same model and re-ranker on all history, if those exist."""
    on_all = chosen._replace(history=ALL)
    if on_all == chosen or on_all not in fold.test:
        return None
    return differences([Comparison(fold.test, chosen, on_all)])


def _over_folds(folds: list[Fold]) -> OverFolds | None:
    """Return how each fold's own recommendation did against its own two references, on average."""
    with_baseline, with_simple_rule = [], []
    recommended_means, baseline_means, simple_rule_means = [], [], []
    for fold in folds:
        if not (fold.choice and fold.recommended and fold.recommended in fold.test):
            continue
        baseline, simple_rule = fold.choice.baseline, fold.choice.simple_rule
        recommended_means.append(fold.test_means(fold.recommended))
        with_baseline.append(Comparison(fold.test, fold.recommended, baseline))
        baseline_means.append(fold.test_means(baseline))
        if simple_rule and simple_rule in fold.test:
            with_simple_rule.append(Comparison(fold.test, fold.recommended, simple_rule))
            simple_rule_means.append(fold.test_means(simple_rule))
    if not with_baseline:
        return None
    # Means over different folds could not be compared.
    has_simple_rule = len(with_simple_rule) == len(with_baseline)
    return OverFolds(
        folds=len(with_baseline),
        recommended=_mean_over_folds(recommended_means),
        baseline=_mean_over_folds(baseline_means),
        differences=differences(with_baseline),
        simple_rule=_mean_over_folds(simple_rule_means) if has_simple_rule else None,
        simple_rule_differences=differences(with_simple_rule) if has_simple_rule else None,
    )


def _mean_over_folds(by_fold: list[dict[str, float]]) -> dict[str, float | None]:
    return {
        metric: nan_to_none(mean(np.array([means[metric] for means in by_fold])))
        for metric in by_fold[0]
    }


def _counts_of_outside_lists(fold: Fold) -> dict[str, dict[str, int]]:
    """Return for each set of outside lists what was dropped or is in doubt in the test period."""
    return {
        setting.model: fold.results.newest_test_result(setting).counts
        for setting in fold.test.evaluated
        if setting.is_outside
    }
