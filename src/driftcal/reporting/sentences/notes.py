"""The sentence of each note. verdict/notes.py says when a note applies."""

from typing import assert_never

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import histories_phrase
from driftcal.verdict import notes
from driftcal.verdict.signals import NEGLIGIBLE

_POPULARITY_WINS = {
    "only model": "Popularity is the only model that could be chosen.",
    "most accurate": "On validation, no plain model is more accurate than popularity.",
    "recommended": "Popularity is recommended, though it is not the most accurate plain model.",
}


def note_sentence(note: notes.Note, experiment: Experiment) -> str:
    size = experiment.study.windowing.duration
    match note:
        case notes.TimeMatters():
            return (
                "Time matters in this log: on validation, taking the age of rows into account is "
                "significantly more accurate than treating all rows alike."
            )
        case notes.AllHistoryWins():
            return (
                f"{_on_validation(note.has_several_models)}, every shorter history tried is "
                "significantly less accurate than all history."
            )
        case notes.NoShorterHistoryWins():
            return (
                f"{_on_validation(note.has_several_models)}, no shorter history beats all history "
                "significantly, and some are significantly less accurate: "
                f"{histories_phrase(note.less_accurate, size)}."
            )
        case notes.HistoryMakesNoDifference():
            return _no_difference(note)
        case notes.PopularityWins():
            return _POPULARITY_WINS[note.how]
        case notes.TrendingKeepsUp():
            return (
                f"On validation, {note.trending.model} on all history with the trending re-ranker "
                f"is not significantly less accurate than {note.shorter.model} on "
                f"{histories_phrase([note.shorter.history], size)} "
                f"({note.trending_ndcg:.3f} against {note.shorter_ndcg:.3f}). So the gain of a "
                "short history may come from item trends."
            )
        case notes.LengthAtEdge():
            return _length_at_edge(note, experiment)
        case notes.ShorterWinsInTest():
            return (
                f"{_on_validation(note.has_several_models)}, no shorter history beat all history "
                "significantly, but in the test period these do: "
                f"{histories_phrase(note.winners, size)}. Check it with more folds."
            )
        case notes.AllHistoryWinsInTest():
            return (
                f"The test period contradicts validation: there, {note.baseline.model} on all "
                f"history beats {note.shorter.model} on "
                f"{histories_phrase([note.shorter.history], size)} significantly. Check it with "
                "more folds."
            )
    assert_never(note)


def _on_validation(has_several_models: bool) -> str:
    """Say whose histories were compared, since another model's may rank differently."""
    if has_several_models:
        return "On validation, with the best plain model for each history"
    return "On validation"


def _no_difference(note: notes.HistoryMakesNoDifference) -> str:
    opening = _on_validation(note.has_several_models)
    if note.is_conclusive:
        return (
            f"{opening}, the shorter histories tried make next to no difference: for each, the 95% "
            f"interval of its difference from all history stays within {NEGLIGIBLE:.0%} of the "
            "accuracy."
        )
    return (
        f"{opening}, no shorter history is significantly more or less accurate than all history, "
        f"but the intervals are too wide to rule out a difference of {NEGLIGIBLE:.0%}."
    )


def _length_at_edge(note: notes.LengthAtEdge, experiment: Experiment) -> str:
    whose = "The recommended" if note.is_recommended else "The nearest setting's"
    subject = f"{whose} history, {note.history.phrase(experiment.study.window_size)},"
    if note.is_shortest and note.is_longest:
        return f"{subject} is the only one of its kind evaluated: another length may do better."
    if note.is_shortest:
        return (
            f"{subject} is the shortest of its kind evaluated: a shorter one, or a smaller "
            "windows.size, may do better."
        )
    return f"{subject} is the longest of its kind evaluated: a longer one may do better."
