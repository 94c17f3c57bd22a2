"""Sentences on how often to refresh the lists, and on what that gains."""

from collections.abc import Iterator

from driftcal.config.refresh import NEVER
from driftcal.config.windows import Size
from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.models.registry import MODELS
from driftcal.reporting.sentences.reach import MANY_NEW_ITEMS
from driftcal.reporting.tables import decision
from driftcal.reporting.wording import change_with_interval, percent
from driftcal.serving.replay_plan import Replay
from driftcal.stats.series import EPSILON
from driftcal.verdict.result import Difference, Refreshing, Verdict

#: From this ratio on, a gain reads better as so many times than in percent.
_LARGE_RATIO = 2


def step(advice: Refreshing, experiment: Experiment) -> str:
    """Return the short verdict's step. The lines above it are about unrefreshed lists."""
    if advice.every == NEVER:
        return (
            "Leave the lists as they are until you retrain: refreshing them was not shown to pay."
        )
    action = f"Refresh the lists {_every(advice.every)}, which the figures above leave out"
    gain, refreshed = advice.against_never, advice.row_ndcg[advice.every] or 0
    if gain is None or gain.mean is None or _reading(gain, experiment) != decision.CLEARLY_BETTER:
        return f"{action}. A replay of the test did not confirm that it pays."
    unrefreshed = refreshed - gain.mean
    if unrefreshed < EPSILON:
        return f"{action}. In a replay, they had no hit without that."
    ratio = refreshed / unrefreshed
    words = f"{ratio:.1f} times as" if ratio >= _LARGE_RATIO else f"{percent(ratio - 1)} more"
    return f"{action}. A replay was {words} accurate: {refreshed:.3f} against {unrefreshed:.3f}."


def how_often(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the advice, its reason and its test results, if the config asks for them."""
    if not experiment.forward_options.refresh:
        return
    advice = verdict.refreshing
    if advice is None:
        yield "There is no advice on refreshing: the recommended setting could not be replayed."
        return
    yield _interval(advice, experiment)
    periods = (
        "the test periods, with each fold's own choice"
        if len(experiment.folds) > 1
        else "the test period"
    )
    values = [
        f"{value:.3f} {'without refreshing' if every == NEVER else 'if refreshed ' + _every(every)}"
        for every, value in advice.row_ndcg.items()
        if value is not None
    ]
    if values:
        yield f"In {periods}, {_row_ndcg(experiment)} is {listed(values)}."
    if advice.every != NEVER and advice.against_simple_rule:
        yield (
            f"If both are refreshed {_every(advice.every)}, the difference from the simple rule in "
            f"{_row_ndcg(experiment)} is {_change(advice.against_simple_rule)}."
        )
    if experiment.forward_options.retraining:
        yield "The advice on retraining is for lists that are not refreshed."


def _interval(advice: Refreshing, experiment: Experiment) -> str:
    where = "On validation" if advice.chosen_on == "validation" else "In the test"
    tolerance = f"{100 * experiment.forward_options.tolerance:g}%"
    if advice.every == NEVER:
        parts = [
            "Refreshing the recommended lists is not shown to pay.",
            f"{where}, the best interval does not beat lists that are never refreshed both "
            f"significantly and by more than the tolerance of {tolerance}.",
        ]
    else:
        parts = [
            f"Refresh the lists {_every(advice.every)}.",
            f"{where}, lists that are refreshed less often fall short of the best interval "
            f"significantly, and by more than the tolerance of {tolerance}.",
        ]
    if advice.is_shortest_tried:
        parts.append("No shorter interval was tried.")
    if advice.chosen_on == "test":
        parts.append("This advice rests on the test, because validation could not be replayed.")
    return " ".join(parts)


def refresh_warnings(
    verdict: Verdict, refusing: list[Replay], experiment: Experiment
) -> Iterator[str]:
    """Yield a warning if replays were `refusing` updates, or if the choice is poor once refreshed.

    The verdict chooses on lists that are not refreshed, and another setting may gain more from it.
    """
    for name in sorted({name for replay in refusing for name in replay.setting.global_rerankers}):
        yield (
            f"The re-ranker {name} makes all users' lists together, so its lists cannot be "
            "refreshed. In refresh.csv, a period in which it was chosen counts only under never."
        )
    advice = verdict.refreshing
    if advice is None:
        return
    yield from _cannot_learn_new_items(verdict)
    rivals = {
        "blend with no re-ranker": advice.against_blend,
        "the simple rule": advice.against_simple_rule,
    }
    for name, lead in rivals.items():
        if lead and lead.mean and _reading(lead, experiment) == decision.CLEARLY_WORSE:
            rival_ndcg = (advice.row_ndcg[advice.every] or 0) - lead.mean
            loss = -lead.mean / rival_ndcg
            if loss > experiment.forward_options.tolerance:
                yield (
                    f"In the test, the recommendation is {percent(loss)} less accurate than {name} "
                    f"if that is refreshed {_every(advice.rivals_every)}. To use it instead, name "
                    "it and the interval under ship."
                )


def _cannot_learn_new_items(verdict: Verdict) -> Iterator[str]:
    """Yield a warning if many items are new, and the recommended model gains nothing from that."""
    setting, share = verdict.recommended, verdict.reach.new_items if verdict.reach else None
    if setting is None or setting.type not in MODELS.built_in or verdict.is_filtered:
        return
    if share and share >= MANY_NEW_ITEMS and not MODELS.load(setting.type).learns_new_items:
        yield (
            f"New items are {percent(share)} of what users chose, and {setting.model} learns "
            "nothing of those when it is refreshed. The models blend, popularity and repeat do."
        )


def _every(interval: str) -> str:
    return f"every {Size.of(interval).phrase(1).removeprefix('1 ')}"


def _row_ndcg(experiment: Experiment) -> str:
    return f"row NDCG@{experiment.study.top_k}"


def _reading(difference: Difference, experiment: Experiment) -> str:
    return decision.reading(difference, False, experiment.forward_options.min_users)


def _change(difference: Difference) -> str:
    return change_with_interval(difference.mean, difference.ci_low, difference.ci_high)
