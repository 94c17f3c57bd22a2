"""Sentences on how often to retrain, and on what older lists lose."""

from collections.abc import Iterator

from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import lower_or_higher, newest_validation, percent
from driftcal.stats.series import EPSILON
from driftcal.verdict.result import Retraining, Verdict


def how_often(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the advice and what older lists lose in the test, if the config asks for them."""
    if not experiment.forward_options.retraining:
        return
    if verdict.retraining is None:
        yield (
            "There is no advice on retraining: older lists could not be made, or new ones have no "
            f"{experiment.metrics.in_sentence('ndcg')} to lose."
        )
        return
    yield _interval(verdict.retraining, experiment)
    if verdict.retraining.loss_by_age:
        yield _losses_in_test(verdict.retraining.loss_by_age, experiment)


def _interval(advice: Retraining, experiment: Experiment) -> str:
    size, horizon = experiment.study.windowing.duration, experiment.forward_options.horizon
    parts = [f"Retrain at least every {size.phrase(advice.every)}.", _reason(advice, experiment)]
    if horizon > 1:
        parts.append(
            f"Intervals are counted in whole horizons of {size.phrase(horizon)}, and losses are "
            "relative to retraining once a horizon: lower horizon to try shorter ones."
        )
    if advice.chosen_on == "test":
        parts.append(
            "This advice rests on the test period, because the log has too little before "
            f"{newest_validation(experiment)} to make such old lists there."
        )
    return " ".join(parts)


def _reason(advice: Retraining, experiment: Experiment) -> str:
    """Return what the interval costs, and why a longer one is not advised."""
    size, horizon = experiment.study.windowing.duration, experiment.forward_options.horizon
    is_shortest = advice.every == horizon
    if advice.is_longest_tried and is_shortest:
        return "No longer interval was tried, since no age that was measured reaches a horizon."
    period = "the test period" if advice.chosen_on == "test" else newest_validation(experiment)
    ndcg = experiment.metrics.in_sentence("ndcg")
    share = percent(advice.loss) if advice.loss > EPSILON else "none"
    cost = (
        f"that loses {share} of the {ndcg} on average relative to retraining every "
        f"{size.phrase(horizon)}"
    )
    if advice.is_longest_tried:
        return f"In {period}, {cost}. No longer interval was tried."
    cost_of_next = (
        f"retraining every {size.phrase(advice.every + horizon)} loses more than the tolerance of "
        f"{100 * experiment.forward_options.tolerance:g}%"
    )
    if is_shortest:
        return f"In {period}, {cost_of_next} of the {ndcg}."
    return f"In {period}, {cost}, and {cost_of_next}."


def _losses_in_test(loss_by_age: dict[int, float], experiment: Experiment) -> str:
    size = experiment.study.windowing.duration
    losses = []
    for age, loss in loss_by_age.items():
        condition = "if they are made" if age == min(loss_by_age) else "if"
        losses.append(f"{lower_or_higher(loss)} {condition} {size.phrase(age)} earlier")
    ndcg = experiment.metrics.in_sentence("ndcg")
    return f"In the test period, the {ndcg} of the lists is {listed(losses)}."
