"""Sentences on how the recommended setting did in the test period, beside other settings."""

from collections.abc import Iterator

from driftcal.evaluation.experiment import Experiment
from driftcal.readers.notices import counted
from driftcal.reporting.sentences.phrases import newest_validation, trained
from driftcal.reporting.tables.decision import AIMS, TOO_FEW, reading
from driftcal.reporting.wording import change_with_interval, listed
from driftcal.verdict.result import Difference, Differences, Verdict


def with_rival(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the comparison with the model that `verdict.against` names."""
    against = verdict.against
    if not (against and (readings := _readings(against.differences, verdict.users, experiment))):
        return
    is_outside = against.model in verdict.outside
    name = against.model if is_outside else trained(against, experiment)
    yield f"Against {name} in the test period, {readings}."
    gap = _measured(against.differences_with_list).get("ndcg")
    if gap and gap.users < verdict.users:
        yield (
            f"On the {counted(gap.users, 'user')} with a list from {name}, the difference in "
            f"{experiment.metrics.in_sentence('ndcg')} is {change_with_interval(gap)}"
            f"{_on_users(gap, gap.users, experiment)}."
        )
    if is_outside:
        yield (
            "A log tends to favour the system that was live while it was written, since users can "
            "only react to what they are shown. Confirm a change with an online test."
        )


def with_baseline(verdict: Verdict, experiment: Experiment) -> str:
    chosen, baseline = verdict.recommended, verdict.baseline
    assert chosen and baseline
    if chosen.ndcg is None:
        return "There was too little data to evaluate that setting in the test period."
    tested = f"On the {verdict.users:,} users of the test period"
    if chosen == baseline:
        values = [
            f"{experiment.metrics.in_sentence(metric)} is {chosen.value(metric):.3f}"
            + _on_users(gap, verdict.users, experiment)
            for metric, gap in _measured(verdict.differences).items()
        ]
        return f"The recommended setting is the baseline. {tested}, {listed(values)}."
    name = f"the baseline of {trained(baseline, experiment)}"
    if baseline.ndcg is None:
        return f"There was too little data to evaluate {name} in the test period."
    return f"{tested}, against {name}, {_readings(verdict.differences, verdict.users, experiment)}."


def lost_gain(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    chosen, baseline = verdict.recommended, verdict.baseline
    if not (chosen and baseline) or chosen.ndcg is None or baseline.ndcg is None:
        return
    if chosen.valid_ndcg > baseline.valid_ndcg and chosen.ndcg < baseline.ndcg:
        yield (
            f"Its {experiment.metrics.in_sentence('ndcg')} was above the baseline's in "
            f"{newest_validation(experiment)}, but is below it in the test period."
        )


def over_folds(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    over = verdict.over_folds
    if not (experiment.forward_options.verdict and over and over.folds > 1):
        return
    gaps = _measured(over.differences)
    if "ndcg" not in gaps:
        return
    moves = [
        f"{experiment.metrics.in_sentence(metric)} goes from {over.baseline[metric]:.3f} to "
        f"{over.recommended[metric]:.3f} ({change_with_interval(gap)})"
        f"{_on_users(gap, gaps['ndcg'].users, experiment)}"
        for metric, gap in gaps.items()
    ]
    yield (
        f"Over the test periods of {over.folds} folds, from each fold's baseline to its own "
        f"choice, {listed(moves)}."
    )


def with_all_history(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    changes = [
        f"{experiment.metrics.in_sentence(metric)} by {change_with_interval(gap)}"
        f"{_on_users(gap, verdict.users, experiment)}"
        for metric, gap in _measured(verdict.history_effect).items()
        if metric != "evenness"
    ]
    if changes:
        yield (
            "In the test period, against the same model and re-ranker on all history, the "
            f"recommended history changes {listed(changes)}."
        )


def _measured(differences: Differences | None) -> dict[str, Difference]:
    """Return the differences in the aims, less those that the data do not give."""
    gaps = {metric: (differences or {}).get(metric) for metric in AIMS}
    return {metric: gap for metric, gap in gaps.items() if gap and gap.mean is not None}


def _on_users(gap: Difference, users: int, experiment: Experiment) -> str:
    """Return what to add to a figure if it is not on the sentence's `users`, or on too few."""
    count = f" on {counted(gap.users, 'user')}" if gap.users != users else ""
    return f"{count} ({TOO_FEW})" if gap.users < experiment.forward_options.min_users else count


def _readings(differences: Differences | None, users: int, experiment: Experiment) -> str:
    """Return words for each aim, and the figure for accuracy alone."""
    parts = []
    for metric, gap in _measured(differences).items():
        words = reading(
            gap, experiment.metrics[metric].lower_is_better, experiment.forward_options.min_users
        )
        aim = AIMS[metric].lower()
        if words == TOO_FEW:
            parts.append(f"{aim} has {TOO_FEW} ({gap.users:,})")
            continue
        verb = "shows" if words.startswith("no ") else "is"
        words = words.replace(", not tested", " (not tested)")
        figure = ""
        if metric == "ndcg":
            figure = f" ({experiment.metrics.in_sentence(metric)} {change_with_interval(gap)})"
        parts.append(f"{aim} {verb} {words}{figure}{_on_users(gap, users, experiment)}")
    return listed(parts) if parts else ""
