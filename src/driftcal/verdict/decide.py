"""Reaching the verdict: choose on validation, and report on the test period."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.protocols.histories.base import ALL
from driftcal.stats.statistics import mean, over_users, paired_p, pooled
from driftcal.verdict import signals
from driftcal.verdict.fold import Fold, number
from driftcal.verdict.result import (
    Against,
    Decided,
    Difference,
    Differences,
    Learning,
    OverFolds,
    Shortfall,
    Verdict,
)
from driftcal.verdict.rule import Choice, Chooser

#: A test period, a setting, and the setting that it is compared with there.
Comparison = tuple[SplitResults, Setting, Setting]


def compare(fold: Fold, verdict: Verdict, chosen: Setting | None) -> Setting | None:
    """Add the outside lists and the model of `against`, at its best history. Return that one."""
    chooser, test, label = fold.chooser(), fold.test, fold.rule.against
    outside = {
        one.model: (one, trial_result)
        for one in test.evaluated
        if one.is_outside
        and (trial_result := fold.results.trial_results[one.model, one.history.name, 1].on("test"))
    }
    if outside:
        verdict.outside = {
            model: trial_result.counts for model, (_, trial_result) in outside.items()
        }
    plain = {one.model: one for one in test.evaluated if one.is_plain and not one.history.length}
    rival = (plain | _best_histories(chooser)).get(label or "")
    if rival is None or rival not in test:
        return None
    values: dict[str, Any] = {
        name: number(value) for name, value in fold.test_values(rival).items()
    }
    gaps = differences([(test, chosen, rival)]) if chosen else None
    verdict.against = Against(**fold.named(rival) | values, differences=gaps)
    if chosen and rival.model in outside:
        trial_result = outside[rival.model][1]
        listed = differences([(test, chosen, rival)], trial_result.users[trial_result.has_list])
        verdict.against.differences_with_list = listed | {"evenness": None}
    return rival


def decide(fold: Fold, earlier: list[Fold], noted: list[str]) -> Verdict:
    choice = fold.choice
    skipped = ["model_skipped"] if fold.results.skipped(fold.number) else []
    if choice is None:
        is_thin = min(fold.counts().values()) < fold.results.experiment.forward_options.min_users
        return Verdict(
            status="insufficient_data",
            **fold.counts(),
            recommended=None,
            baseline=None,
            differences=None,
            notes=["too_few_users"] if is_thin else skipped,
        )
    chooser, chosen, is_met = fold.chooser(), choice.recommended, choice.meets_requirements
    equals = chooser.equals(chosen)
    agreeing = [(history.kind, history.length) for history in (chosen.history, *equals)]
    decisions = [one.decision(fold=one.number) for one in earlier]
    for one in decisions:
        one.agrees = (one.history, one.length) in agreeing if isinstance(one, Decided) else None
    votes = [one.agrees for one in decisions if one.agrees is not None]
    on_all = chosen._replace(history=ALL)
    has_effect = on_all != chosen and on_all in fold.test
    verdict = Verdict(
        status="ok" if is_met else "requirements_not_met",
        **fold.counts(),
        recommended=fold.tested(chosen) if is_met else None,
        baseline=fold.tested(choice.baseline),
        differences=differences([(fold.test, chosen, choice.baseline)]) if is_met else None,
        validation_periods=len(chooser.evidence.periods),
        history_effect=differences([(fold.test, chosen, on_all)]) if has_effect else None,
        equally_good=[fold.named_history(history) for history in equals],
        segments={name: fold.decision(name) for name in fold.test.segments if name != "all"},
        folds=decisions,
        folds_agree=all(votes) if votes else None,
        over_folds=_over_folds([fold, *earlier]),
        most_accurate=fold.tested(chooser.most_accurate(chooser.settings)),
        best_histories={model: fold.tested(one) for model, one in _best_histories(chooser).items()},
        shortfalls=_shortfalls(fold, chooser, choice),
        learning=_learning(fold, chooser),
        notes=noted + skipped,
    )
    if not is_met:
        verdict.nearest = fold.tested(chosen)
    return verdict


def differences(comparisons: Sequence[Comparison], among: np.ndarray | None = None) -> Differences:
    """Periods weigh equally, and a user's periods are one cluster."""
    found: Differences = {"ndcg": None, "miscalibration": None}
    names = comparisons[0][0].metrics.per_user
    gaps = [
        pooled(
            [
                test.of_everyone(one, name) - test.of_everyone(other, name)
                for test, one, other in comparisons
            ]
        )
        for name in names
    ]
    gaps = gaps if among is None else [gap[among] for gap in gaps]
    for name, values, estimate in zip(names, gaps, over_users(gaps), strict=True):
        p = paired_p(values[None], np.zeros((1, len(values)))).item()
        found[name] = Difference(**estimate._asdict(), p=p if estimate.users > 1 else None)
    evenness = [
        mean(test.per_seed(one, "evenness")) - mean(test.per_seed(other, "evenness"))
        for test, one, other in comparisons
    ]
    users = int(np.count_nonzero(~np.isnan(gaps[0])))
    gap = Difference(mean=number(mean(np.array(evenness))), ci_low=None, ci_high=None, users=users)
    return found | {"evenness": gap}


def _over_folds(all_folds: list[Fold]) -> OverFolds | None:
    """The estimate of the whole procedure: each fold's own choice, on its own test period."""
    chose = [
        (fold, choice.recommended, choice.baseline)
        for fold in all_folds
        if (choice := fold.choice) and choice.meets_requirements and choice.recommended in fold.test
    ]
    if not chose:
        return None

    def means(values: list[dict[str, float]]) -> dict[str, float | None]:
        return {name: number(mean(np.array([one[name] for one in values]))) for name in values[0]}

    return OverFolds(
        folds=len(chose),
        recommended=means([fold.test_values(chosen) for fold, chosen, _ in chose]),
        baseline=means([fold.test_values(baseline) for fold, _, baseline in chose]),
        differences=differences(
            [(fold.test, chosen, baseline) for fold, chosen, baseline in chose]
        ),
    )


def _best_histories(chooser: Chooser) -> dict[str, Setting]:
    """For each model that is given its history, by the verdict's own test against all history."""
    best = {}
    for model in dict.fromkeys(setting.model for setting in chooser.settings):
        rivals = chooser.best_plain(model)
        if on_all := rivals.pop(ALL, None):
            best[model] = chooser.most_accurate(
                [on_all, *chooser.beating(on_all, [*rivals.values()])]
            )
    return best


def _shortfalls(fold: Fold, chooser: Chooser, choice: Choice) -> list[Shortfall]:
    """The limits that the nearest setting misses, or the aims that stay below the baseline."""
    chosen, baseline, rule, found = choice.recommended, choice.baseline, fold.rule, []
    if not choice.meets_requirements:
        for metric, limit in rule.require.items():
            if chooser.shortfall(
                chosen, rule.model_copy(update={"require": {metric: limit}}), baseline
            ):
                value, wanted = chooser.value(chosen, metric), chooser.limit(metric, rule, baseline)
                found.append(Shortfall(metric=metric, value=number(value), wanted=number(wanted)))
        return found
    for aim in [] if set(rule.prefer) == {"miscalibration"} else chooser.aims(rule, baseline):
        if not chooser.matches(chosen, baseline, [aim]):
            meeting = [
                s
                for s in chooser.settings
                if choice.allows(s) and chooser.matches(s, baseline, [aim])
            ]
            best = chooser.most_accurate(meeting)
            found.append(
                Shortfall(
                    metric=aim,
                    value=chooser.value(chosen, aim),
                    wanted=chooser.value(baseline, aim),
                    met_by=fold.tested(best),
                    ndcg_cost=chooser.accuracy[chosen] - chooser.accuracy[best],
                )
            )
    return found


def _learning(fold: Fold, chooser: Chooser) -> Learning | None:
    if not (learners := signals.learners(fold.validation)):
        return None
    learner, evidence = chooser.most_accurate(learners), chooser.evidence
    by_signal, by_length = {}, {}
    for ablation in fold.validation.ablations(learner):
        loss = signals.loss(evidence, learner, ablation)
        if ablation.length:
            by_length[ablation.length] = loss
        else:
            by_signal[ablation.without] = loss
    return Learning(
        model=learner.model,
        without=by_signal,
        windows_needed=signals.windows_needed(by_length),
        lengths_tried=list(by_length),
        loss_by_length=by_length,
    )
