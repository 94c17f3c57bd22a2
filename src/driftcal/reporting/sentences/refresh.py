"""Sentences on how often to refresh the lists, and on what that gains."""

from collections.abc import Iterator

from driftcal.config.refresh import NEVER
from driftcal.config.windows import Size
from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.tables import decision
from driftcal.reporting.wording import change_with_interval, percent
from driftcal.serving.replay_plan import Replay
from driftcal.stats.series import EPSILON
from driftcal.verdict.result import Difference, Refreshing, Verdict

#: From this ratio on, a gain reads better as so many times than in percent.
_LARGE_RATIO = 2


def step(advice: Refreshing, experiment: Experiment) -> str:
    """Return the short verdict's step, for advice to refresh at all."""
    action = f"Refresh the lists {_every(advice.every)}"
    gain, refreshed = advice.against_never, advice.row_ndcg[advice.every] or 0
    if gain is None or gain.mean is None or _reading(gain, experiment) != decision.CLEARLY_BETTER:
        return f"{action}, though the test did not confirm that it pays."
    if refreshed - gain.mean < EPSILON:
        return f"{action}. Without that, they had no hit in the test."
    ratio = refreshed / (refreshed - gain.mean)
    words = f"{ratio:.1f} times as" if ratio >= _LARGE_RATIO else f"{percent(ratio - 1)} more"
    return f"{action} with new rows. In the test, that made them {words} accurate."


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
            "The lists need no refreshing.",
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
            "refreshed. refresh.csv leaves out the periods in which it was chosen."
        )
    advice = verdict.refreshing
    if advice is None or advice.every == NEVER or not (own := advice.row_ndcg[advice.every]):
        return
    rivals = {
        "blend with no re-ranker": advice.against_blend,
        "the simple rule": advice.against_simple_rule,
    }
    for name, difference in rivals.items():
        if difference is None or difference.mean is None:
            continue
        loss = -difference.mean / (own - difference.mean)
        is_clear = _reading(difference, experiment) == decision.CLEARLY_WORSE
        if is_clear and loss > experiment.forward_options.tolerance:
            yield (
                f"If both are refreshed {_every(advice.every)}, the recommendation is "
                f"{percent(loss)} less accurate than {name} in the test. To use that instead, name "
                "it under ship."
            )


def _every(interval: str) -> str:
    return f"every {Size.of(interval).phrase(1)}"


def _row_ndcg(experiment: Experiment) -> str:
    return f"row NDCG@{experiment.study.top_k}"


def _reading(difference: Difference, experiment: Experiment) -> str:
    return decision.reading(difference, False, experiment.forward_options.min_users)


def _change(difference: Difference) -> str:
    return change_with_interval(difference.mean, difference.ci_low, difference.ci_high)
