"""Sentences on how the recommended setting differs from other settings in the test period."""

from collections.abc import Iterator

from driftcal.counting import counted, listed
from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.tables.decision import (
    AIMS,
    NO_CLEAR_CHANGE,
    TOO_FEW,
    measured_aims,
    reading,
)
from driftcal.reporting.wording import change_with_interval, model_and_history, newest_validation
from driftcal.verdict.result import Difference, Differences, OverFolds, Verdict


def against_rival(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the comparison with the model that `verdict.against` names."""
    rival = verdict.against
    if rival is None or not measured_aims(rival.differences):
        return
    is_outside = rival.model in verdict.outside
    name = rival.model if is_outside else model_and_history(rival, experiment)
    readings = _readings(rival.differences, verdict.users, experiment)
    yield f"Against {name} in the test period, {readings}."
    with_list = measured_aims(rival.differences_with_list).get("ndcg")
    if with_list and with_list.users < verdict.users:
        yield (
            f"On the {counted(with_list.users, 'user')} with a list from {name}, the difference in "
            f"{experiment.metrics.in_sentence('ndcg')} is {_change(with_list)}"
            f"{_on_users(with_list, with_list.users, experiment)}."
        )
    if is_outside:
        yield (
            "A log tends to favour the system that was live while it was written, since users can "
            "only react to what they are shown. Confirm a change with an online test."
        )


def against_simple_rule(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the comparison with the simple rule, if the decision table has another one."""
    simple_rule = verdict.simple_rule
    if not verdict.against or not simple_rule or simple_rule == verdict.recommended:
        return
    if readings := _readings(verdict.simple_rule_differences, verdict.users, experiment):
        name = model_and_history(simple_rule, experiment)
        yield f"In the test period, against the simple rule of {name}, {readings}."


def against_baseline(verdict: Verdict, experiment: Experiment) -> str:
    """Return the comparison with the baseline, or the plain values if that is recommended."""
    recommended, baseline = verdict.recommended, verdict.baseline
    assert recommended and baseline
    if recommended.ndcg is None:
        return "There was too little data to evaluate that setting in the test period."
    opening = f"On the {verdict.users:,} users of the test period"
    if recommended == baseline:
        values = [
            f"{experiment.metrics.in_sentence(metric)} is {recommended.value(metric):.3f}"
            f"{_on_users(difference, verdict.users, experiment)}"
            for metric, difference in measured_aims(verdict.differences).items()
        ]
        return f"The recommended setting is the baseline. {opening}, {listed(values)}."
    name = f"the baseline of {model_and_history(baseline, experiment)}"
    if baseline.ndcg is None:
        return f"There was too little data to evaluate {name} in the test period."
    readings = _readings(verdict.differences, verdict.users, experiment)
    return f"{opening}, against {name}, {readings}."


def gain_lost_in_test(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    recommended, baseline = verdict.recommended, verdict.baseline
    assert recommended and baseline
    if recommended.ndcg is None or baseline.ndcg is None:
        return
    if recommended.valid_ndcg > baseline.valid_ndcg and recommended.ndcg < baseline.ndcg:
        yield (
            f"Its {experiment.metrics.in_sentence('ndcg')} was above the baseline's in "
            f"{newest_validation(experiment)}, but is below it in the test period."
        )


def over_folds(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the mean results of several folds. That on the baseline needs the key `verdict`."""
    means = verdict.over_folds
    if means is None or means.folds < 2:
        return
    if means.simple_rule and means.simple_rule != means.recommended:
        before, differences = means.simple_rule, means.simple_rule_differences
        yield from _mean_changes(means, "simple rule", before, differences, experiment)
    if experiment.forward_options.verdict:
        yield from _mean_changes(means, "baseline", means.baseline, means.differences, experiment)


def _mean_changes(
    means: OverFolds,
    name: str,
    before: dict[str, float | None],
    differences: Differences | None,
    experiment: Experiment,
) -> Iterator[str]:
    measured = measured_aims(differences)
    if "ndcg" not in measured:
        return
    changes = [
        f"{experiment.metrics.in_sentence(metric)} goes from {before[metric]:.3f} to "
        f"{means.recommended[metric]:.3f} ({_change(difference)})"
        f"{_on_users(difference, measured['ndcg'].users, experiment)}"
        for metric, difference in measured.items()
    ]
    yield (
        f"Over the test periods of {means.folds} folds, from each fold's {name} to its own "
        f"choice, {listed(changes)}."
    )


def against_all_history(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield what the recommended history changes by itself."""
    changes = [
        f"{experiment.metrics.in_sentence(metric)} by {_change(difference)}"
        f"{_on_users(difference, verdict.users, experiment)}"
        for metric, difference in measured_aims(verdict.history_effect).items()
        if metric != "evenness"
    ]
    if changes:
        yield (
            "In the test period, against the same model and re-ranker on all history, the "
            f"recommended history changes {listed(changes)}."
        )


def _change(difference: Difference) -> str:
    return change_with_interval(difference.mean, difference.ci_low, difference.ci_high)


def _on_users(difference: Difference, users: int, experiment: Experiment) -> str:
    """Return what to add to a figure if it is not on the sentence's `users`, or on too few."""
    words = ""
    if difference.users != users:
        words += f" on {counted(difference.users, 'user')}"
    if difference.users < experiment.forward_options.min_users:
        words += f" ({TOO_FEW})"
    return words


def _readings(differences: Differences | None, users: int, experiment: Experiment) -> str:
    """Return a clause for each aim, such as 'accuracy is clearly better and spread is worse'."""
    clauses = [
        _reading_clause(metric, difference, users, experiment)
        for metric, difference in measured_aims(differences).items()
    ]
    return listed(clauses) if clauses else ""


def _reading_clause(metric: str, difference: Difference, users: int, experiment: Experiment) -> str:
    """Return one aim's reading in the decision table as a clause. Accuracy gets its figure too."""
    aim = AIMS[metric].lower()
    lower_is_better = experiment.metrics[metric].lower_is_better
    words = reading(difference, lower_is_better, experiment.forward_options.min_users)
    if words == TOO_FEW:
        return f"{aim} has {TOO_FEW} ({difference.users:,})"
    verb = "shows" if words == NO_CLEAR_CHANGE else "is"
    clause = f"{aim} {verb} {words.replace(', not tested', ' (not tested)')}"
    if metric == "ndcg":
        clause += f" ({experiment.metrics.in_sentence(metric)} {_change(difference)})"
    return clause + _on_users(difference, users, experiment)
