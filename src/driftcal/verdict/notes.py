"""Notes on what stands out in the results, and when each applies. They never change the choice.

A note holds the facts that its sentence needs, and `names` are its entries under `notes` in
verdict.json. The sentences are in reporting/sentences/notes.py. Unless it says otherwise, a note
is about validation. A shorter history is any with a length, such as a window or a half-life.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.models.ablations import WITHOUT_TIME
from driftcal.protocols.histories.base import ALL, History
from driftcal.stats.paired import paired_tests
from driftcal.verdict import signals
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.rule import Choice, challengers


@dataclass
class TimeMatters:
    """A shorter history beats all history, or a model beats itself without the ages of the rows.

    Only a study with the key `verdict`, or with a model that has ablations, gets this note. Any
    other may be a config of the first release, which must keep the notes that it had.
    """

    names = ("time_matters",)


@dataclass
class AllHistoryWins:
    """Every shorter history is significantly less accurate than all history."""

    names = ("all_history_wins",)
    has_several_models: bool


@dataclass
class NoShorterHistoryWins:
    """No shorter history beats all history, and only some are significantly less accurate."""

    names = ("no_shorter_history_wins",)
    has_several_models: bool
    less_accurate: list[History]


@dataclass
class HistoryMakesNoDifference:
    """No shorter history differs significantly from all history."""

    names = ("history_makes_no_difference",)
    has_several_models: bool
    #: Whether the confidence intervals rule out any difference that is not negligible.
    is_conclusive: bool


@dataclass
class PopularityWins:
    """No personalised model has done better than popularity."""

    names = ("popularity_wins",)
    how: Literal["only model", "most accurate", "recommended"]


@dataclass
class TrendingKeepsUp:
    """All history with a trending re-ranker is not significantly worse than a shorter history."""

    names = ("trending_keeps_up",)
    trending: Setting
    trending_ndcg: float
    shorter: Setting
    shorter_ndcg: float


@dataclass
class LengthAtEdge:
    """The chosen history is the shortest or the longest of its kind, or both if it is alone."""

    history: History
    is_shortest: bool
    is_longest: bool
    #: If not, it is the history of the setting that comes nearest to the limits.
    is_recommended: bool

    @property
    def names(self) -> tuple[str, ...]:
        if self.is_shortest and self.is_longest:
            return ("shortest_tried", "longest_tried")
        return ("shortest_tried",) if self.is_shortest else ("longest_tried",)


@dataclass
class ShorterWinsInTest:
    """No shorter history beat all history on validation, but some do in the test period."""

    names = ("test_favours_shorter",)
    has_several_models: bool
    winners: list[History]


@dataclass
class AllHistoryWinsInTest:
    """A shorter history beat all history on validation, but loses to it in the test period."""

    names = ("test_favours_all",)
    baseline: Setting
    shorter: Setting


Note = (
    TimeMatters
    | AllHistoryWins
    | NoShorterHistoryWins
    | HistoryMakesNoDifference
    | PopularityWins
    | TrendingKeepsUp
    | LengthAtEdge
    | ShorterWinsInTest
    | AllHistoryWinsInTest
)


def notes_on(
    choice: Choice, evidence: Evidence, test: SplitResults, experiment: Experiment
) -> list[Note]:
    """Return the notes that apply, in the order in which the verdict gives them."""
    shorter = _best_on_shorter_histories(choice, evidence)
    time_matters = _time_matters(choice, evidence, shorter)
    notes: list[Note | None] = []
    if not time_matters:
        notes.append(_why_all_history_stays(choice, evidence, shorter))
    elif experiment.forward_options.verdict or signals.ablated_settings(evidence.newest):
        notes.append(TimeMatters())
    notes.append(_popularity_wins(choice, evidence, experiment))
    notes.append(_trending_keeps_up(choice, evidence, experiment))
    notes.append(_length_at_edge(choice, evidence))
    if choice.baseline in test:
        tested = [setting for setting in shorter if setting in test]
        if not time_matters:
            notes.append(_shorter_wins_in_test(choice, evidence, test, tested))
        notes.append(_all_history_wins_in_test(choice, evidence, test, tested))
    return [note for note in notes if note is not None]


# Shorter histories against all history. A history with a half-life counts as a shorter one.


def _best_on_shorter_histories(choice: Choice, evidence: Evidence) -> list[Setting]:
    """Return the best plain setting of each shorter history, if the baseline is on all history."""
    if choice.baseline.history != ALL:
        return []
    return [setting for setting in challengers(evidence, choice.baseline) if setting.history.length]


def _time_matters(choice: Choice, evidence: Evidence, shorter: list[Setting]) -> bool:
    if any(setting.history in choice.winning_histories for setting in shorter):
        return True
    return any(
        signals.ablation_loss(evidence, setting, WITHOUT_TIME).is_significant
        for setting in signals.ablated_settings(evidence.newest)
        if WITHOUT_TIME in evidence.newest.ablations(setting)
    )


def _why_all_history_stays(
    choice: Choice, evidence: Evidence, shorter: list[Setting]
) -> Note | None:
    """Return what the rule's step 2 showed of the shorter histories, none of which won there."""
    if not shorter:
        return None
    # These are the very tests of that step, so Holm's correction counts a learned history too.
    losers = evidence.significantly_less_accurate(
        challengers(evidence, choice.baseline), than=choice.baseline
    )
    less_accurate = [setting.history for setting in shorter if setting in losers]
    has_several_models = _has_several_models(evidence)
    if len(less_accurate) == len(shorter):
        return AllHistoryWins(has_several_models)
    if less_accurate:
        return NoShorterHistoryWins(has_several_models, less_accurate)
    is_conclusive = _differ_negligibly(evidence, shorter, choice.baseline)
    return HistoryMakesNoDifference(has_several_models, is_conclusive)


def _has_several_models(evidence: Evidence) -> bool:
    """If so, a note compares each history's best model, and may not hold for the other models."""
    return len({setting.model for setting in evidence.settings if setting.history == ALL}) > 1


def _differ_negligibly(evidence: Evidence, settings: list[Setting], baseline: Setting) -> bool:
    """Return whether the whole interval of each one's difference in NDCG is negligible."""
    rows = np.array([evidence.per_user(setting, "ndcg") for setting in settings])
    tests = paired_tests(rows, evidence.per_user(baseline, "ndcg")[None])
    furthest_bound = (np.abs(tests.mean) + tests.margin).max()
    return bool(furthest_bound < signals.NEGLIGIBLE * evidence.ndcg(baseline))


def _shorter_wins_in_test(
    choice: Choice, evidence: Evidence, test: SplitResults, shorter: list[Setting]
) -> Note | None:
    winners = Evidence([test]).significantly_more_accurate(shorter, than=choice.baseline)
    if not winners:
        return None
    histories = [setting.history for setting in winners]
    return ShorterWinsInTest(_has_several_models(evidence), histories)


def _all_history_wins_in_test(
    choice: Choice, evidence: Evidence, test: SplitResults, shorter: list[Setting]
) -> Note | None:
    winners = [setting for setting in shorter if setting.history in choice.winning_histories]
    if not winners:
        return None
    best = evidence.most_accurate(winners)
    if not Evidence([test]).significantly_more_accurate([choice.baseline], than=best):
        return None
    return AllHistoryWinsInTest(choice.baseline, best)


# Other subjects.


def _popularity_wins(choice: Choice, evidence: Evidence, experiment: Experiment) -> Note | None:
    def is_popularity(setting: Setting) -> bool:
        return experiment.study.models[setting.model].type == "popularity"

    plain = [setting for setting in evidence.settings if setting.is_plain]
    best_ndcg = max(map(evidence.ndcg, plain))
    if all(map(is_popularity, plain)):
        return PopularityWins("only model")
    if any(is_popularity(setting) and evidence.ndcg(setting) == best_ndcg for setting in plain):
        return PopularityWins("most accurate")
    if choice.meets_requirements and is_popularity(choice.setting):
        return PopularityWins("recommended")
    return None


def _trending_keeps_up(choice: Choice, evidence: Evidence, experiment: Experiment) -> Note | None:
    """Compare the best trending re-ranker on all history with a shorter history that won.

    That is the same model's best shorter history, unless another model's is ahead of the trending
    setting by more than the tolerance.
    """
    with_trends = [
        setting
        for setting in evidence.settings
        if setting.history == ALL
        and experiment.reranking(setting.model, setting.reranker_key).reranker.follows_trends
    ]
    shorter = [
        setting
        for setting in evidence.settings
        if setting.is_plain
        and setting.history.length
        and setting.history in choice.winning_histories
    ]
    if not with_trends or not shorter:
        return None
    trending = evidence.most_accurate(with_trends)
    rival = evidence.most_accurate(shorter)
    of_same_model = [setting for setting in shorter if setting.model == trending.model]
    least_ndcg = (1 - experiment.forward_options.tolerance) * evidence.ndcg(rival)
    if of_same_model and evidence.ndcg(trending) >= least_ndcg:
        rival = evidence.most_accurate(of_same_model)
    if evidence.significantly_less_accurate([trending], than=rival):
        return None
    return TrendingKeepsUp(trending, evidence.ndcg(trending), rival, evidence.ndcg(rival))


def _length_at_edge(choice: Choice, evidence: Evidence) -> Note | None:
    history = choice.setting.history
    if not history.length:
        return None
    lengths = [
        other.length
        for other in evidence.best_plain_by_history()
        if other.kind == history.kind and other.length
    ]
    is_shortest = history.length == min(lengths)
    is_longest = history.length == max(lengths)
    if not is_shortest and not is_longest:
        return None
    return LengthAtEdge(history, is_shortest, is_longest, is_recommended=choice.meets_requirements)
