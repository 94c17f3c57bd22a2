"""The verdict's notes: when each applies, and what it says."""

from collections.abc import Iterator

import numpy as np

from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.protocols.histories.base import ALL
from driftcal.reporting.wording import histories_phrase
from driftcal.stats.statistics import differ_from, paired
from driftcal.verdict import signals
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.rule import Choice, Chooser

#: Each note's name in verdict.json, and its sentence.
Notes = Iterator[tuple[str, str]]


def that_apply(
    experiment: Experiment, chooser: Chooser, choice: Choice, test: SplitResults
) -> dict[str, str]:
    """Return the sentence of each note that applies, by its name. Two may share a sentence."""
    time_matters = _time_matters(chooser, choice)
    notes: dict[str, str] = {}
    if not time_matters:
        notes |= dict(_against_all_history(experiment, chooser, choice))
    # Only studies with blend or a verdict key get it, so the first release's keep their notes.
    elif experiment.forward_options.verdict or signals.learners(chooser.evidence.periods[0]):
        notes["time_matters"] = (
            "Time matters in this log: on validation, taking the age of rows into account is "
            "significantly more accurate than treating all rows alike."
        )
    notes |= dict(_popularity(experiment, chooser, choice))
    notes |= dict(_trending(experiment, chooser, choice))
    notes |= dict(_edges(experiment, chooser, choice))
    return notes | dict(_in_test(experiment, chooser, choice, test, time_matters))


def _shorter(chooser: Chooser, choice: Choice) -> list[Setting]:
    """Return the best plain setting of each shorter history, if all history is the baseline's."""
    if choice.baseline.history != ALL:
        return []
    return [setting for setting in chooser.best_plain().values() if setting.history.length]


def _histories(settings: list[Setting], experiment: Experiment) -> str:
    return histories_phrase(
        [setting.history for setting in settings], experiment.study.windowing.duration
    )


def _time_matters(chooser: Chooser, choice: Choice) -> bool:
    evidence, newest = chooser.evidence, chooser.evidence.periods[0]
    return any(map(choice.allows, _shorter(chooser, choice))) or any(
        signals.loss(evidence, learner, signals.TIME).is_significant
        for learner in signals.learners(newest)
        if signals.TIME in newest.ablations(learner)
    )


def _against_all_history(experiment: Experiment, chooser: Chooser, choice: Choice) -> Notes:
    """Yield what the tests of the shorter histories showed, where none of them won."""
    if not (shorter := _shorter(chooser, choice)):
        return
    # The same tests that made histories eligible, so Holm's correction counts `learned` too.
    rivals = [setting for setting in chooser.best_plain().values() if setting != choice.baseline]
    differs = differ_from(chooser.ndcg(choice.baseline), list(map(chooser.ndcg, rivals)))
    worse = [setting for setting in shorter if differs[rivals.index(setting)]]
    margin = f"{signals.NEGLIGIBLE:.0%}"
    if worse == shorter:
        name = "all_history_wins"
        sentence = "every shorter history tried is significantly less accurate than all history."
    elif worse:
        name = "no_shorter_history_wins"
        sentence = (
            "no shorter history beats all history significantly, and some are significantly less "
            f"accurate: {_histories(worse, experiment)}."
        )
    elif _are_all_close(chooser, shorter, choice.baseline):
        name = "history_makes_no_difference"
        sentence = (
            "the shorter histories tried make next to no difference: for each, the 95% interval "
            f"of its difference from all history stays within {margin} of the accuracy."
        )
    else:
        name = "history_makes_no_difference"
        sentence = (
            "no shorter history is significantly more or less accurate than all history, but the "
            f"intervals are too wide to rule out a difference of {margin}."
        )
    yield name, f"On validation{_with_best_models(chooser)}, {sentence}"


def _with_best_models(chooser: Chooser) -> str:
    """Return whose histories were compared, since another model's may rank differently."""
    models = {setting.model for setting in chooser.settings if setting.history == ALL}
    return ", with the best plain model for each history" if len(models) > 1 else ""


def _are_all_close(chooser: Chooser, settings: list[Setting], baseline: Setting) -> bool:
    gaps = paired(np.array(list(map(chooser.ndcg, settings))), chooser.ndcg(baseline)[None])
    widest = (np.abs(gaps.mean) + gaps.margin).max()
    return bool(widest < signals.NEGLIGIBLE * chooser.accuracy[baseline])


def _popularity(experiment: Experiment, chooser: Chooser, choice: Choice) -> Notes:
    def is_popularity(setting: Setting) -> bool:
        return experiment.study.models[setting.model].type == "popularity"

    plain = [setting for setting in chooser.settings if setting.is_plain]
    best = max(chooser.accuracy[setting] for setting in plain)
    if all(map(is_popularity, plain)):
        sentence = "Popularity is the only model that could be chosen."
    elif any(is_popularity(setting) and chooser.accuracy[setting] == best for setting in plain):
        sentence = "On validation, no plain model is more accurate than popularity."
    elif choice.meets_requirements and is_popularity(choice.recommended):
        sentence = "Popularity is recommended, though it is not the most accurate plain model."
    else:
        return
    yield "popularity_wins", sentence


def _trending(experiment: Experiment, chooser: Chooser, choice: Choice) -> Notes:
    """Yield a note if trending on all history keeps up with the best short history.

    The same model's short history is rival enough, unless another model is far ahead of it.
    """
    trending = [
        setting
        for setting in chooser.settings
        if setting.history == ALL
        and experiment.reranking(setting.model, setting.variant).reranker.follows_trends
    ]
    short = [s for s in chooser.settings if s.is_plain and s.history.length and choice.allows(s)]
    if not (trending and short):
        return
    best, rival = chooser.most_accurate(trending), chooser.most_accurate(short)
    if (
        chooser.accuracy[best]
        >= (1 - experiment.forward_options.tolerance) * chooser.accuracy[rival]
    ):
        rival = chooser.most_accurate([s for s in short if s.model == best.model] or short)
    if chooser.keeps_up(best, rival):
        sentence = (
            f"On validation, {best.model} on all history with the trending re-ranker is not "
            f"significantly less accurate than {rival.model} on {_histories([rival], experiment)} "
            f"({chooser.accuracy[best]:.3f} against {chooser.accuracy[rival]:.3f}). So the gain "
            "of a short history may come from item trends."
        )
        yield "trending_keeps_up", sentence


def _edges(experiment: Experiment, chooser: Chooser, choice: Choice) -> Notes:
    """Yield a note if the chosen history is the shortest or the longest of its kind."""
    history = choice.recommended.history
    if not history.length:
        return
    tried = [other.length or 0 for other in chooser.best_plain() if other.kind == history.kind]
    whose = "The recommended" if choice.meets_requirements else "The nearest setting's"
    lead = f"{whose} history, {history.phrase(experiment.study.window_size)}, is the"
    if len(tried) == 1:
        sentence = f"{lead} only one of its kind evaluated: another length may do better."
        yield from (("shortest_tried", sentence), ("longest_tried", sentence))
    elif history.length == min(tried):
        advice = "a shorter one, or a smaller windows.size, may do better"
        yield "shortest_tried", f"{lead} shortest of its kind evaluated: {advice}."
    elif history.length == max(tried):
        yield "longest_tried", f"{lead} longest of its kind evaluated: a longer one may do better."


def _in_test(
    experiment: Experiment, chooser: Chooser, choice: Choice, test: SplitResults, time_matters: bool
) -> Notes:
    """Yield a note if the same tests, on the test period, point the other way."""
    shorter = [setting for setting in _shorter(chooser, choice) if setting in test]
    if not (shorter and choice.baseline in test):
        return
    judge = Chooser(Evidence([test]))
    if not time_matters and (winners := judge.beating(choice.baseline, shorter)):
        sentence = (
            f"On validation{_with_best_models(chooser)}, no shorter history beat all history "
            f"significantly, but in the test period these do: {_histories(winners, experiment)}. "
            "Check it with more folds."
        )
        yield "test_favours_shorter", sentence
    if promised := list(filter(choice.allows, shorter)):
        best = chooser.most_accurate(promised)
        if judge.beating(best, [choice.baseline]):
            sentence = (
                f"The test period contradicts validation: there, {choice.baseline.model} on all "
                f"history beats {best.model} on {_histories([best], experiment)} significantly. "
                "Check it with more folds."
            )
            yield "test_favours_all", sentence
