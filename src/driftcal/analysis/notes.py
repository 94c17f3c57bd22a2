"""The verdict's notes: when each applies, and what it says."""

from driftcal.analysis import signals
from driftcal.analysis.choice import Choice, Chooser
from driftcal.analysis.evidence import Evidence
from driftcal.analysis.scores import Scores
from driftcal.experiment.protocol import Protocol
from driftcal.histories.base import ALL

SENTENCES = {
    "time_matters": "Time matters in this log: a paired test on validation shows a gain from "
    "weighing recent rows more.",
    "history_makes_no_difference": "On validation, history makes no measurable difference: no "
    "shorter setting beats all history significantly.",
    "all_history_wins": "On validation, more history is better: every shorter setting is "
    "significantly less accurate than all history.",
    "popularity_wins": "Popularity wins: it is the recommended model, or the most accurate plain "
    "one on validation.",
    "trending_keeps_up": "On validation, the trending re-ranker makes a model on all history as "
    "accurate as a short one, so the gain may come from item trends and you need not discard data.",
    "shortest_tried": "That history is the shortest of its kind tried: a shorter one, or a smaller "
    "windows.size, may do better.",
    "longest_tried": "That history is the longest of its kind tried: a longer one may do better.",
    "test_favours_shorter": "The test period contradicts what validation said of history: there, a "
    "shorter one beats all history significantly. Check it with more folds.",
    "test_favours_all": "The test period contradicts what validation said of history: there, all "
    "history beats the best shorter one significantly. Check it with more folds.",
    "model_skipped": "A model was skipped, because the log is too short for it.",
}


def sentences(notes: list[str]) -> list[str]:
    if {"shortest_tried", "longest_tried"} <= set(notes):
        only = "That history is the only one of its kind tried: another length may do better."
        return [*(SENTENCES[note] for note in notes if not note.endswith("_tried")), only]
    return [SENTENCES[note] for note in notes]


def that_apply(protocol: Protocol, chooser: Chooser, choice: Choice, test: Scores) -> list[str]:
    chosen, plain = choice.recommended, chooser.best_plain()
    leader = chooser.most_accurate(list(plain.values()))
    length = chosen.history.length
    tried = [history.length or 0 for history in plain if history.kind == chosen.history.kind]
    short = [history for history in choice.eligible if history.length]
    learners = signals.learners(chooser.evidence.periods[0])
    timed = (one for one in learners if signals.TIME in chooser.evidence.periods[0].ablations(one))
    time_matters = bool(short) or any(
        signals.loses(chooser.evidence, one, signals.TIME) for one in timed
    )
    is_judged = not time_matters and choice.baseline.history == ALL
    all_wins = is_judged and _all_wins(chooser, choice)
    applies = {
        # A config of the first release keeps the notes that it had.
        "time_matters": time_matters and bool(protocol.options.verdict or learners),
        "history_makes_no_difference": is_judged and not all_wins,
        "all_history_wins": all_wins,
        "popularity_wins": any(
            protocol.study.models[one.model].type == "popularity" for one in (chosen, leader)
        ),
        "trending_keeps_up": _trending_keeps_up(protocol, chooser, choice),
        "shortest_tried": length == min(tried),
        "longest_tried": length == max(tried),
    }
    # The same test as on validation, for the models that validation chose at each history.
    judge = Chooser(Evidence([test]))
    shorter = [one for one in plain.values() if one.history.length and one in test]
    if choice.baseline in test and choice.baseline.history == ALL and shorter:
        promised = [one for one in shorter if one.history in short]
        applies["test_favours_shorter"] = is_judged and bool(
            judge.beating(choice.baseline, shorter)
        )
        applies["test_favours_all"] = bool(
            promised and judge.beating(chooser.most_accurate(promised), [choice.baseline])
        )
    return [note for note, holds in applies.items() if holds]


def _trending_keeps_up(protocol: Protocol, chooser: Chooser, choice: Choice) -> bool:
    """Whether trending on all history does as well as the best short history.

    The same model's short history is rival enough, unless another model is far ahead of it.
    """
    trending = [
        one
        for one in chooser.settings
        if one.history == ALL and protocol.reranking(one.model, one.variant).reranker.follows_trends
    ]
    short = [s for s in chooser.settings if s.is_plain and s.history.length and choice.allows(s)]
    if not (trending and short):
        return False
    best, rival = chooser.most_accurate(trending), chooser.most_accurate(short)
    if chooser.accuracy[best] >= (1 - protocol.options.tolerance) * chooser.accuracy[rival]:
        rival = chooser.most_accurate([one for one in short if one.model == best.model] or short)
    return chooser.keeps_up(best, rival)


def _all_wins(chooser: Chooser, choice: Choice) -> bool:
    """Whether every shorter history is significantly less accurate than the baseline."""
    rivals = [one for one in chooser.best_plain().values() if one.history.length]
    return bool(rivals) and not chooser.keeps_up(chooser.most_accurate(rivals), choice.baseline)
