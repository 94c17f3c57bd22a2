"""Sentences on what is recommended, what it falls short of, or why nothing is."""

from collections.abc import Iterator

from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.samples.outliers import LateRows
from driftcal.reporting.wording import (
    model_and_history,
    reference_of,
    reranker_of,
    setting_phrase,
    signed,
)
from driftcal.verdict.result import Shortfall, TestedSetting, Verdict


def what_to_train(recommended: TestedSetting, experiment: Experiment) -> str:
    model = model_and_history(recommended, experiment)
    if recommended.reranker == "none":
        return f"Train {model}, with no re-ranker."
    return f"Train {model}, and re-rank with {reranker_of(recommended, experiment)}."


def insufficient_data(
    verdict: Verdict, experiment: Experiment, late_rows: LateRows | None
) -> Iterator[str]:
    """Yield why the rule could not be applied, and what to try."""
    if "too_few_users" not in verdict.notes:
        yield "No model could be fitted before the validation period, so nothing is recommended."
        return
    min_users = experiment.forward_options.min_users
    yield (
        f"Too few users to tell: {verdict.validation_users:,} can be evaluated in the validation "
        f"period and {verdict.users:,} in the test period, and each needs {min_users}. Nothing is "
        "recommended."
    )
    # Late rows thin out the newest period first, so they cannot be why only validation is thin.
    if late_rows and verdict.users < min_users:
        yield (
            f"The cause may be that {late_rows.problem}. Leave them out with windows.end: "
            f"{late_rows.end}"
        )
    elif target := experiment.forward_options.target:
        yield (
            f"Only returning users with the event {' or '.join(target)} count. Try a larger "
            "windows.size or horizon, or more events under target."
        )
    else:
        yield "Try a larger windows.size or horizon, or protocol: in_window with anchor: user."


def missed_limits(baseline: TestedSetting, experiment: Experiment) -> str:
    """Return that no setting meets the requirements, and which settings could have."""
    options = experiment.forward_options.verdict_options
    if options.names_simple_rule:
        return (
            "No setting that may compete meets the limits of verdict.require, so nothing is "
            "recommended."
        )
    return (
        f"No setting meets the limits of verdict.require on {baseline.label}, or on a "
        "history that beats it significantly, so nothing is recommended."
    )


def nearest_to_limits(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield by how much the nearest setting misses the requirements."""
    if verdict.nearest is None:
        return
    misses = []
    for shortfall in verdict.shortfalls:
        value, limit = _value_and_wanted(shortfall)
        metric = experiment.metrics.in_sentence(shortfall.metric)
        misses.append(f"{metric} is {value} against a limit of {limit}")
    setting = setting_phrase(verdict.nearest, experiment)
    yield f"The nearest is {setting}. On validation its {listed(misses)}."


def pooled_validation(verdict: Verdict) -> Iterator[str]:
    """Yield what 'on validation' means, where that is not the one period of metrics.csv."""
    if verdict.validation_periods == 1:
        return
    sentence = (
        f"Figures on validation are means over the validation periods of "
        f"{verdict.validation_periods} folds."
    )
    if verdict.learning:
        sentence += (
            f" Of the tests of what {verdict.learning.model} needs, only that of time uses them "
            "all, and the others use the newest."
        )
    yield sentence


def below_reference(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield a sentence for each preferred metric in which the reference is better."""
    in_sentence, reference = experiment.metrics.in_sentence, reference_of(verdict, experiment)
    for shortfall in verdict.shortfalls:
        if shortfall.met_by is None or shortfall.ndcg_cost is None:
            continue  # It is a missed limit.
        value, wanted = _value_and_wanted(shortfall)
        yield (
            f"On validation, the recommended setting is worse than {reference} in "
            f"{in_sentence(shortfall.metric)}: {value} against {wanted}. That aim is met by "
            f"{setting_phrase(shortfall.met_by, experiment)}, which changes "
            f"{in_sentence('ndcg')} by {signed(-shortfall.ndcg_cost)}."
        )


def _value_and_wanted(shortfall: Shortfall) -> tuple[str, str]:
    """Return both numbers with three decimals, or with as many as it takes for them to differ."""
    for decimals in range(3, 13):
        value = _with_decimals(shortfall.value, decimals)
        wanted = _with_decimals(shortfall.wanted, decimals)
        if value != wanted:
            break
    return value, wanted


def _with_decimals(number: float | None, decimals: int) -> str:
    return "unknown" if number is None else f"{number:.{decimals}f}"


def most_accurate(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield which setting accuracy alone would choose, if the config has a `verdict` key."""
    best = verdict.most_accurate
    if not experiment.forward_options.verdict or best is None or best.ndcg is None:
        return
    if best == verdict.recommended:
        setting = "the recommended one"
    else:
        setting = f"{model_and_history(best, experiment)} with {reranker_of(best, experiment)}"
    exception = ", outside lists apart," if verdict.outside else ""
    yield (
        f"The most accurate setting on validation{exception} is {setting}. Its test "
        f"{experiment.metrics.in_sentence('ndcg')} is {best.ndcg:.3f}."
    )
