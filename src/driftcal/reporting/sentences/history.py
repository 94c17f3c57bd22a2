"""Sentences on how much history is needed, and on what segments and earlier folds chose."""

from collections.abc import Iterator

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import ALL
from driftcal.reporting.sentences.phrases import lower_or_higher, reranked, trained
from driftcal.reporting.wording import folds_phrase, histories_phrase, listed
from driftcal.verdict.result import Decided, Learning, Loss, NamedSetting, Undecided, Verdict
from driftcal.verdict.signals import NEGLIGIBLE

_SEGMENT_LACKS = {
    "insufficient_data": "too few users",
    "requirements_not_met": "no setting within the limits",
}
# A fold may have users enough, and yet too few rows before them to fit any model.
_FOLD_LACKS = _SEGMENT_LACKS | {"insufficient_data": "too little data"}
_KEEPS_ALL = "keeps all history unless another history beats that significantly on validation"
_SIGNALS = {"trend": "item trends", "taste": "tastes", "repeats": "repeats", "time": "time"}


def of_learner(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield what a model that learns its history needs, and what the other models would take."""
    if not (learning := verdict.learning):
        return
    yield _history_to_keep(learning, experiment)
    if changes := [
        f"{lower_or_higher(loss.share)} without {_SIGNALS[signal]}{_doubt(loss)}"
        for signal, loss in learning.without.items()
    ]:
        ndcg = experiment.metrics.in_sentence("ndcg")
        yield f"On validation, the {ndcg} of {learning.model} is {listed(changes)}."
    if others := [trained(setting, experiment) for setting in verdict.best_histories.values()]:
        yield (
            f"If you use a model other than {learning.model}, train {', or '.join(others)}. "
            f"A model {_KEEPS_ALL}."
        )


def _history_to_keep(learning: Learning, experiment: Experiment) -> str:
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
        f"{_doubt(loss)} on the last {size.phrase(longest)} alone, the longest length tried."
    )


def _doubt(loss: Loss) -> str:
    return "" if loss.is_significant or loss.is_significant_gain else " (not significant)"


def equally_good(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    histories = [experiment.history(named.history, named.length) for named in verdict.equally_good]
    if histories:
        others = histories_phrase(histories, experiment.study.windowing.duration)
        yield (
            "On validation, the recommended model and re-ranker are not significantly less "
            f"accurate with another history: {others}."
        )


def by_segment(verdict: Verdict) -> str:
    chose: dict[str, list[str]] = {}
    lacked: dict[str, list[str]] = {}
    for name, segment in verdict.segments.items():
        if isinstance(segment, Decided):
            chose.setdefault(segment.label, []).append(name)
        else:
            lacked.setdefault(_SEGMENT_LACKS[segment.status], []).append(name)

    def segments(names: list[str]) -> str:
        return "every segment" if len(names) == len(verdict.segments) else listed(names)

    parts = [f"chooses {label} for {segments(names)}" for label, names in chose.items()]
    parts += [f"finds {reason} for {segments(names)}" for reason, names in lacked.items()]
    sentence = f"Applied to each segment of users alone, the verdict's rule {'; it '.join(parts)}."
    if ALL.noun in chose:
        sentence += f" It {_KEEPS_ALL}."
    return sentence


def by_fold(verdict: Verdict, experiment: Experiment) -> str:
    if not verdict.folds:
        return "With one fold this rests on a single period: set folds to check earlier ones."
    assert verdict.recommended
    numbers_by_choice: dict[str, list[int]] = {}
    for fold in verdict.folds:
        assert fold.fold
        choice = _fold_choice(fold, verdict.recommended, experiment)
        numbers_by_choice.setdefault(choice, []).append(fold.fold)
    choices = [f"{folds_phrase(numbers)} {choice}" for choice, numbers in numbers_by_choice.items()]
    return f"{_agreement(verdict, verdict.recommended)}: {'; '.join(choices)}."


def _agreement(verdict: Verdict, chosen: NamedSetting) -> str:
    decided = [fold for fold in verdict.folds if isinstance(fold, Decided)]
    if not decided:
        return "No earlier fold could make a choice"
    if not verdict.folds_agree:
        return "Not every earlier fold agrees on the history"
    folds = "Every earlier fold"
    if len(decided) < len(verdict.folds):
        folds += " that made a choice"
    if all((fold.history, fold.length) == (chosen.history, chosen.length) for fold in decided):
        return f"{folds} agrees on the history"
    return f"{folds} chose the recommended history or one that is not significantly less accurate"


def _fold_choice(fold: Decided | Undecided, chosen: NamedSetting, experiment: Experiment) -> str:
    if not isinstance(fold, Decided):
        return f"had {_FOLD_LACKS[fold.status]}"
    reranker = reranked(fold, experiment)
    if trained(fold, experiment) != trained(chosen, experiment):
        return f"chose {trained(fold, experiment)} with {reranker}"
    if fold.variant != chosen.variant:
        return f"chose the same model and history, but with {reranker}"
    return "chose the same model, history and re-ranker setting"
