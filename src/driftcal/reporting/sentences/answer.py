"""The first line of the short verdict, which says what to decide. It goes by accuracy alone."""

from typing import NamedTuple

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.tables.decision import (
    CLEARLY_BETTER,
    CLEARLY_WORSE,
    THE_SAME,
    TOO_FEW,
    measured_aims,
    reading,
)
from driftcal.verdict.result import Against, Differences, OverFolds, Verdict

_VERBS = {CLEARLY_BETTER: "beats", CLEARLY_WORSE: "loses to"}


class Answer(NamedTuple):
    sentence: str
    #: Whether the test speaks against using the recommended setting.
    advises_against: bool = False


def answer(verdict: Verdict, experiment: Experiment) -> Answer:
    """Return whether to switch from the model under `against`, or else from the simple rule."""
    today = experiment.forward_options.verdict_options.against
    if verdict.status == "insufficient_data":
        question = f"whether to switch from {today}" if today else "what beats the simple rule"
        return Answer(f"The log cannot tell {question}.")
    if verdict.recommended is None:
        opening = f"Keep {today}" if today else "Nothing is recommended"
        return Answer(f"{opening}: no setting meets the limits under verdict.require.")
    if not today:
        return _against_simple_rule(verdict, experiment)
    if verdict.against is None:
        return Answer(f"The log cannot tell whether to switch: {today} has no lists to test.")
    return _against_today(verdict.against, experiment)


def _against_today(today: Against, experiment: Experiment) -> Answer:
    name, accuracy = today.model, _reading_of_accuracy(today.differences, experiment)
    if accuracy == CLEARLY_WORSE:
        return Answer(f"Keep {name}: it is clearly more accurate than the recommendation.", True)
    if accuracy == THE_SAME:
        return Answer(f"Keep {name}: the recommendation is exactly as accurate.", True)
    if accuracy != CLEARLY_BETTER:
        return Answer(f"The log cannot tell whether to switch from {name}.")
    # Lists that are missing may be a fault of the export, and not of the system that made them.
    with_list = today.differences_with_list
    if with_list and _reading_of_accuracy(with_list, experiment) != CLEARLY_BETTER:
        return Answer(
            f"The log cannot tell whether to switch: the lead is clear only with the users who "
            f"have no list from {name}."
        )
    return Answer(f"Switch: the recommendation is clearly more accurate than {name}.")


def _against_simple_rule(verdict: Verdict, experiment: Experiment) -> Answer:
    if verdict.simple_rule is None:
        return Answer("There is no simple rule to beat, since no ordinary model was evaluated.")
    if verdict.recommended == verdict.simple_rule:
        return Answer("The recommendation is the simple rule itself.")
    overall = newest = _reading_of_accuracy(verdict.simple_rule_differences, experiment)
    if pooled := pooled_with_simple_rule(verdict):
        overall = _reading_of_accuracy(pooled.simple_rule_differences, experiment)
        if newest in _VERBS and newest != overall:
            return _contradiction(overall, newest, pooled.folds)
    if overall in _VERBS:
        sentence = f"The recommendation {_VERBS[overall]} the simple rule in accuracy."
        return Answer(sentence, advises_against=overall == CLEARLY_WORSE)
    if overall == THE_SAME:
        return Answer("The recommendation is exactly as accurate as the simple rule.")
    return Answer("The log cannot tell whether the recommendation beats the simple rule.")


def _contradiction(overall: str, newest: str, periods: int) -> Answer:
    """Return the answer where the newest test period is clear, and all together say otherwise."""
    if overall in _VERBS:
        return Answer(
            f"The recommendation {_VERBS[overall]} the simple rule over {periods} test periods, "
            f"but {_VERBS[newest]} it in the newest.",
            advises_against=overall == CLEARLY_WORSE,
        )
    return Answer(
        f"The recommendation {_VERBS[newest]} the simple rule in the newest test period, but not "
        f"clearly over {periods}."
    )


def pooled_with_simple_rule(verdict: Verdict) -> OverFolds | None:
    """Return the means over folds, if the newest and another were compared with a simple rule."""
    pooled = verdict.over_folds
    has_newest = "ndcg" in measured_aims(verdict.simple_rule_differences)
    if has_newest and pooled and pooled.folds > 1 and pooled.simple_rule:
        return pooled
    return None


def _reading_of_accuracy(differences: Differences | None, experiment: Experiment) -> str:
    """Return how sure the change in accuracy is, as the decision table words it."""
    difference = measured_aims(differences).get("ndcg")
    if difference is None:
        return TOO_FEW
    return reading(difference, False, experiment.forward_options.min_users)
