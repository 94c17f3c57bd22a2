"""Sentences on whether segments of users and earlier folds agree with the recommendation."""

from driftcal.counting import first_few, listed
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import ALL
from driftcal.reporting.sentences.history import KEEPS_ALL
from driftcal.reporting.wording import folds_phrase, model_and_history, reranker_of
from driftcal.verdict.result import Decided, NamedSetting, Undecided, Verdict

#: The most segments that a sentence names for one outcome.
_MOST_NAMED = 12
#: By status, why a segment chose nothing.
_SEGMENT_REASONS = {
    "insufficient_data": "too few users",
    "requirements_not_met": "no setting within the limits",
}
# A fold may have users enough, and yet too few rows before them to fit any model.
_FOLD_REASONS = _SEGMENT_REASONS | {"insufficient_data": "too little data"}


def of_segments(verdict: Verdict, experiment: Experiment) -> str:
    """Return which history the rule chooses for each segment, or why it chooses none."""
    names_by_history: dict[str, list[str]] = {}
    names_by_reason: dict[str, list[str]] = {}
    for name, decision in verdict.segments.items():
        if isinstance(decision, Decided):
            names_by_history.setdefault(decision.label, []).append(name)
        else:
            names_by_reason.setdefault(_SEGMENT_REASONS[decision.status], []).append(name)

    def segments(names: list[str]) -> str:
        if len(names) == len(verdict.segments):
            return "every segment"
        return listed(names) if len(names) <= _MOST_NAMED else first_few(names, _MOST_NAMED)

    parts = [f"chooses {label} for {segments(names)}" for label, names in names_by_history.items()]
    parts += [f"finds {reason} for {segments(names)}" for reason, names in names_by_reason.items()]
    sentence = f"Applied to each segment of users alone, the verdict's rule {'; it '.join(parts)}."
    is_always_tested = not experiment.forward_options.verdict_options.names_simple_rule
    if ALL.noun in names_by_history and is_always_tested:
        sentence += f" It {KEEPS_ALL}."
    return sentence


def of_folds(verdict: Verdict, experiment: Experiment) -> str:
    """Return whether the earlier folds agree on the history, and what each of them chose."""
    if not verdict.folds:
        return "With one fold this rests on a single period: set folds to check earlier ones."
    assert verdict.recommended
    numbers_by_choice: dict[str, list[int]] = {}
    for decision in verdict.folds:
        assert decision.fold
        choice = _what_fold_chose(decision, verdict.recommended, experiment)
        numbers_by_choice.setdefault(choice, []).append(decision.fold)
    choices = [f"{folds_phrase(numbers)} {choice}" for choice, numbers in numbers_by_choice.items()]
    return f"{_whether_folds_agree(verdict, verdict.recommended)}: {'; '.join(choices)}."


def _whether_folds_agree(verdict: Verdict, recommended: NamedSetting) -> str:
    decided = [decision for decision in verdict.folds if isinstance(decision, Decided)]
    if not decided:
        return "No earlier fold could make a choice"
    if not verdict.folds_agree:
        return "Not every earlier fold agrees on the history"
    subject = "Every earlier fold"
    if len(decided) < len(verdict.folds):
        subject += " that made a choice"
    histories = {(decision.history, decision.length) for decision in decided}
    if histories == {(recommended.history, recommended.length)}:
        return f"{subject} agrees on the history"
    return f"{subject} chose the recommended history or one that is not significantly less accurate"


def _what_fold_chose(
    decision: Decided | Undecided, recommended: NamedSetting, experiment: Experiment
) -> str:
    if not isinstance(decision, Decided):
        return f"had {_FOLD_REASONS[decision.status]}"
    model = model_and_history(decision, experiment)
    reranker = reranker_of(decision, experiment)
    if model != model_and_history(recommended, experiment):
        return f"chose {model} with {reranker}"
    if decision.reranker_key != recommended.reranker_key:
        return f"chose the same model and history, but with {reranker}"
    return "chose the same model, history and re-ranker setting"
