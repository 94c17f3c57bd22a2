"""Sentences on how much history is needed."""

from collections.abc import Iterator

from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import histories_phrase, lower_or_higher, model_and_history
from driftcal.verdict.result import AblationLoss, Ablations, Verdict
from driftcal.verdict.signals import NEGLIGIBLE

#: The second step of the verdict's rule, for the sentences that have to recall it.
KEEPS_ALL = "keeps all history unless another history beats that significantly on validation"
#: The words for a signal in a sentence, where they are not its name.
_SIGNAL_WORDS = {
    "trend": "item trends",
    "taste": "tastes",
    "events": "telling the kinds of event apart",
}


def learned_history(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield what a model that learns its history needs, and what the other models would take."""
    learning = verdict.learning
    if learning is None:
        return
    yield _history_to_keep(learning, experiment)
    losses = [
        f"{lower_or_higher(loss.share)} without {_SIGNAL_WORDS.get(signal, signal)}"
        f"{_if_not_significant(loss)}"
        for signal, loss in learning.without.items()
    ]
    if losses:
        ndcg = experiment.metrics.in_sentence("ndcg")
        yield f"On validation, the {ndcg} of {learning.model} is {listed(losses)}."
    others = [model_and_history(best, experiment) for best in verdict.best_histories.values()]
    if others:
        yield (
            f"If you use a model other than {learning.model}, train {', or '.join(others)}. "
            f"A model {KEEPS_ALL}."
        )


def _history_to_keep(learning: Ablations, experiment: Experiment) -> str:
    size, model = experiment.study.windowing.duration, learning.model
    ndcg = experiment.metrics.in_sentence("ndcg")
    if learning.windows_needed:
        return (
            f"Keep the last {size.phrase(learning.windows_needed)} for {model}: on validation, "
            f"its {ndcg} on that much alone is at most {NEGLIGIBLE:.0%} lower than on all history, "
            "and not significantly lower."
        )
    if not learning.loss_by_length:
        return (
            f"Keep all history for {model}: it was not tried on less. That takes a length under "
            "windows.lengths that is longer than the horizon, shorter than the log, and enough "
            "to learn from."
        )
    longest = max(learning.loss_by_length)
    loss = learning.loss_by_length[longest]
    return (
        f"Keep all history for {model}: on validation, its {ndcg} is {lower_or_higher(loss.share)}"
        f"{_if_not_significant(loss)} on the last {size.phrase(longest)} alone, the longest length "
        "tried."
    )


def _if_not_significant(loss: AblationLoss) -> str:
    return "" if loss.is_significant or loss.is_significant_gain else " (not significant)"


def equally_good(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the other histories that would do as well as the recommended one."""
    histories = [experiment.history(named.history, named.length) for named in verdict.equally_good]
    if histories:
        others = histories_phrase(histories, experiment.study.windowing.duration)
        yield (
            "On validation, the recommended model and re-ranker are not significantly less "
            f"accurate with another history: {others}."
        )
