"""Sentences on how often to retrain, and on what older lists lose."""

from collections.abc import Iterator

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.sentences.phrases import lower_or_higher, newest_validation
from driftcal.reporting.wording import listed, percent
from driftcal.stats.statistics import NOISE
from driftcal.verdict.result import Retraining, Verdict


def interval(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    if not experiment.forward_options.retraining:
        return
    size, ndcg = experiment.study.windowing.duration, experiment.metrics.in_sentence("ndcg")
    if not (advice := verdict.retraining):
        yield (
            "There is no advice on retraining: older lists could not be made, or new ones have no "
            f"{ndcg} to lose."
        )
        return
    horizon = experiment.forward_options.horizon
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
    yield " ".join(parts)
    if changes := [
        f"{lower_or_higher(loss)} if they are made {size.phrase(age)} earlier"
        if age == min(advice.loss_by_age)
        else f"{lower_or_higher(loss)} if {size.phrase(age)} earlier"
        for age, loss in advice.loss_by_age.items()
    ]:
        yield f"In the test period, the {ndcg} of the lists is {listed(changes)}."


def _reason(advice: Retraining, experiment: Experiment) -> str:
    """Return what the interval costs, and why a longer one is not advised."""
    size, horizon = experiment.study.windowing.duration, experiment.forward_options.horizon
    if advice.is_longest_tried and advice.every == horizon:
        return "No longer interval was tried, since no age that was measured reaches a horizon."
    period = "the test period" if advice.chosen_on == "test" else newest_validation(experiment)
    ndcg = experiment.metrics.in_sentence("ndcg")
    cost = percent(advice.loss) if advice.loss > NOISE else "none"
    most_often = size.phrase(horizon)
    own = f"that loses {cost} of the {ndcg} on average relative to retraining every {most_often}"
    if advice.is_longest_tried:
        return f"In {period}, {own}. No longer interval was tried."
    longer = f"retraining every {size.phrase(advice.every + horizon)} loses more than the tolerance"
    tolerance = f"{100 * experiment.forward_options.tolerance:g}%"
    if advice.every == horizon:
        return f"In {period}, {longer} of {tolerance} of the {ndcg}."
    return f"In {period}, {own}, and {longer} of {tolerance}."
