"""The short verdict: an answer, the reasons for it, and the steps to take.

It is for a reader who knows none of the study's terms. A line should fit a terminal.
"""

from collections.abc import Iterator

from driftcal.counting import counted, listed
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.samples.outliers import LateRows
from driftcal.reporting.sentences import reach, recommendation, refresh
from driftcal.reporting.sentences.answer import answer, pooled_with_simple_rule
from driftcal.reporting.summary_text import BEFORE_TARGET
from driftcal.reporting.tables import decision
from driftcal.reporting.wording import model_and_history, newest_test, percent
from driftcal.stats.series import EPSILON
from driftcal.verdict.result import Against, Differences, ShortVerdict, TestedSetting, Verdict

#: By metric and its reading in the decision table, what the lists did. Others get no words.
_OTHER_AIMS = {
    ("miscalibration", decision.CLEARLY_BETTER): "matched users' tastes better",
    ("miscalibration", decision.CLEARLY_WORSE): "matched users' tastes worse",
    ("miscalibration", decision.NO_CLEAR_CHANGE): "had no clear effect on taste match",
    ("evenness", "better, not tested"): "showed items more evenly",
    ("evenness", "worse, not tested"): "showed items less evenly",
}


def short_verdict(
    verdict: Verdict, experiment: Experiment, late_rows: LateRows | None = None
) -> ShortVerdict:
    first_line = answer(verdict, experiment)
    reasons = [*_results(verdict, experiment, late_rows), *reach.in_short(verdict, experiment)]
    if first_line.advises_against:
        reasons.append("To use the recommendation all the same:")
    steps = list(_steps(verdict, experiment))
    return ShortVerdict(answer=first_line.sentence, reasons=reasons, steps=steps)


def _steps(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield what to do to use the recommended setting, in order."""
    recommended, options = verdict.recommended, experiment.forward_options
    if recommended is None:
        return
    size = experiment.study.windowing.duration
    yield recommendation.what_to_train(recommended, experiment)
    if options.ship and options.ship.model:
        yield f"Take ship out of the config, and make every user's list{BEFORE_TARGET}recommend"
    else:
        yield f"Make every user's list{BEFORE_TARGET}recommend"
    if verdict.refreshing:
        yield refresh.step(verdict.refreshing, experiment)
    if verdict.retraining:
        interval = f"at least every {size.phrase(verdict.retraining.every)}"
    else:
        interval = f"every {size.phrase(options.horizon)}, as the test assumes"
    yield f"Retrain {interval}{BEFORE_TARGET}retrain"
    if verdict.against and verdict.against.model in verdict.outside:
        yield "Confirm the change with an online test."


# The results.


def _results(verdict: Verdict, experiment: Experiment, late_rows: LateRows | None) -> Iterator[str]:
    """Yield how the recommendation did in the test, or why there is none."""
    recommended, simple_rule = verdict.recommended, verdict.simple_rule
    if verdict.status == "insufficient_data":
        yield from recommendation.insufficient_data(verdict, experiment, late_rows)
        return
    if recommended is None:
        yield from recommendation.nearest_to_limits(verdict, experiment)
        return
    if verdict.against:
        yield from _against_today(verdict, recommended, verdict.against, experiment)
    elif simple_rule is None or recommended == simple_rule:
        if recommended.ndcg is not None:
            period = newest_test(experiment)
            yield f"The recommendation scored {recommended.ndcg:.3f} out of 1 in {period}."
    else:
        yield from _against_simple_rule(verdict, recommended, simple_rule, experiment)
    if simple_rule:
        setting = model_and_history(simple_rule, experiment)
        yield f"The simple rule is the best ordinary model: {setting}."


def _against_today(
    verdict: Verdict, recommended: TestedSetting, today: Against, experiment: Experiment
) -> Iterator[str]:
    gain = _gain(today.differences, recommended.ndcg)
    if gain is None:
        return
    yield f"The recommendation was {gain} in {newest_test(experiment)}."
    if other_aims := _other_aims(today.differences, experiment):
        yield f"It {other_aims}."
    with_list = decision.measured_aims(today.differences_with_list).get("ndcg")
    if with_list and with_list.users < verdict.users:
        users = counted(verdict.users - with_list.users, "user")
        yield f"The accuracy of {today.model} is 0 for {users} who had no list from it."
    simple_rule_gain = _gain(verdict.simple_rule_differences, recommended.ndcg)
    if recommended == verdict.simple_rule:
        yield "The recommendation is the simple rule itself."
    elif simple_rule_gain:
        yield f"Against the simple rule, the recommendation was {simple_rule_gain}."


def _against_simple_rule(
    verdict: Verdict, recommended: TestedSetting, simple_rule: TestedSetting, experiment: Experiment
) -> Iterator[str]:
    gain = _gain(verdict.simple_rule_differences, recommended.ndcg)
    if gain is None:
        return
    # The answer may have been about lists that turned out to be missing.
    names_today = experiment.forward_options.verdict_options.against is not None
    subject = "Against the simple rule, the recommendation" if names_today else "It"
    yield (
        f"{subject} was {gain} in {newest_test(experiment)}: {recommended.ndcg:.3f} against "
        f"{simple_rule.ndcg:.3f}, out of 1."
    )
    if other_aims := _other_aims(verdict.simple_rule_differences, experiment):
        yield f"It {other_aims}."
    if pooled := pooled_with_simple_rule(verdict):
        gain = _gain(pooled.simple_rule_differences, pooled.recommended["ndcg"])
        yield f"Over {pooled.folds} test periods, each with its own choice, it was {gain}."


def _gain(differences: Differences | None, ndcg: float | None) -> str | None:
    """Return words such as '12% more accurate' for a setting with this NDCG, if it was tested."""
    difference = decision.measured_aims(differences).get("ndcg")
    if difference is None or difference.mean is None or ndcg is None:
        return None
    change, before = difference.mean, ndcg - difference.mean
    if abs(change) < EPSILON:
        return "exactly as accurate"
    if before < EPSILON:
        return "more accurate"  # No percentage of 0 would do.
    return f"{percent(abs(change) / before)} {'more' if change > 0 else 'less'} accurate"


def _other_aims(differences: Differences | None, experiment: Experiment) -> str:
    """Return what the lists did for the aims besides accuracy, or nothing."""
    phrases = []
    for metric, difference in decision.measured_aims(differences).items():
        lower_is_better = experiment.metrics[metric].lower_is_better
        words = decision.reading(difference, lower_is_better, experiment.forward_options.min_users)
        if (metric, words) in _OTHER_AIMS:
            phrases.append(_OTHER_AIMS[metric, words])
    return listed(phrases) if phrases else ""
