"""Sentences on what is recommended, what it falls short of, or why nothing is."""

from collections.abc import Iterator

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.samples.windows import LateRows
from driftcal.reporting.sentences.phrases import reranked, trained, whole_setting
from driftcal.reporting.wording import listed, signed
from driftcal.verdict.result import Shortfall, TestedSetting, Verdict


def advice(chosen: TestedSetting, experiment: Experiment) -> str:
    if chosen.reranker == "none":
        return f"Train {trained(chosen, experiment)}, with no re-ranker."
    return f"Train {trained(chosen, experiment)}, and re-rank with {reranked(chosen, experiment)}."


def undecided(verdict: Verdict, experiment: Experiment, late: LateRows | None) -> Iterator[str]:
    if "too_few_users" not in verdict.notes:
        yield "No model could be fitted before the validation period, so nothing is recommended."
        return
    least = experiment.forward_options.min_users
    yield (
        f"Too few users to tell: {verdict.validation_users:,} can be evaluated in the validation "
        f"period and {verdict.users:,} in the test period, and each needs {least}. Nothing is "
        "recommended."
    )
    # Late rows thin out the newest period first, so they cannot be why only validation is thin.
    if late and verdict.users < least:
        yield f"The cause may be that {late.problem}. Leave them out with windows.end: {late.end}"
    else:
        yield "Try a larger windows.size or horizon, or protocol: in_window with anchor: user."


def nearest(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    if not (verdict.nearest and verdict.baseline):
        return
    yield (
        f"No setting meets the limits of verdict.require on {verdict.baseline.label}, or on a "
        "history that beats it significantly, so nothing is recommended."
    )
    misses = []
    for shortfall in verdict.shortfalls:
        value, limit = _told_apart(shortfall)
        name = experiment.metrics.in_sentence(shortfall.metric)
        misses.append(f"{name} is {value} against a limit of {limit}")
    setting = whole_setting(verdict.nearest, experiment)
    yield f"The nearest is {setting}. On validation its {listed(misses)}."


def pooling(verdict: Verdict) -> Iterator[str]:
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


def missed_aims(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    name = experiment.metrics.in_sentence
    for shortfall in verdict.shortfalls:
        if shortfall.met_by is None or shortfall.ndcg_cost is None:
            continue
        value, wanted = _told_apart(shortfall)
        yield (
            f"On validation, the recommended setting is worse than the baseline in "
            f"{name(shortfall.metric)}: {value} against {wanted}. That aim is met by "
            f"{whole_setting(shortfall.met_by, experiment)}, which changes {name('ndcg')} by "
            f"{signed(-shortfall.ndcg_cost)}."
        )


def _told_apart(shortfall: Shortfall) -> list[str]:
    """Return the value and what was wanted, with enough decimals for them to differ."""
    for decimals in range(3, 13):
        spelled = [
            "unknown" if number is None else f"{number:.{decimals}f}"
            for number in (shortfall.value, shortfall.wanted)
        ]
        if spelled[0] != spelled[1]:
            break
    return spelled


def most_accurate(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    best = verdict.most_accurate
    if not (experiment.forward_options.verdict and best and best.ndcg is not None):
        return
    which = f"{trained(best, experiment)} with {reranked(best, experiment)}"
    if best == verdict.recommended:
        which = "the recommended one"
    among = ", outside lists apart," if verdict.outside else ""
    yield (
        f"The most accurate setting on validation{among} is {which}. Its test "
        f"{experiment.metrics.in_sentence('ndcg')} is {best.ndcg:.3f}."
    )
