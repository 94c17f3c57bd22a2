"""The verdict as a few plain sentences. Each module tells one subject, and this one orders them."""

from collections.abc import Iterator

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.samples.windows import LateRows
from driftcal.reporting.sentences import (
    differences,
    history,
    outside_lists,
    recommendation,
    retraining,
)
from driftcal.reporting.wording import leading_item
from driftcal.verdict.result import Verdict


def sentences(
    verdict: Verdict, experiment: Experiment, most_shown: pl.DataFrame, late_rows: LateRows | None
) -> Iterator[str]:
    """Yield every sentence but those of the notes, which follow them."""
    if verdict.baseline is None:
        yield from recommendation.undecided(verdict, experiment, late_rows)
        return
    if verdict.recommended:
        yield recommendation.advice(verdict.recommended, experiment)
        yield from differences.with_rival(verdict, experiment)
        yield differences.with_baseline(verdict, experiment)
        yield from differences.lost_gain(verdict, experiment)
        yield from differences.over_folds(verdict, experiment)
        yield from retraining.interval(verdict, experiment)
    yield from recommendation.nearest(verdict, experiment)
    yield from leading_item(most_shown, "the recommended lists of the test period")
    yield from recommendation.pooling(verdict)
    yield from recommendation.missed_aims(verdict, experiment)
    yield from recommendation.most_accurate(verdict, experiment)
    yield from history.of_learner(verdict, experiment)
    if verdict.recommended:
        yield from differences.with_all_history(verdict, experiment)
        yield from history.equally_good(verdict, experiment)
        yield history.by_segment(verdict)
        yield history.by_fold(verdict, experiment)


def warnings(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the warnings about the lists that the recommendation is compared with."""
    for model, counts in verdict.outside.items():
        yield from outside_lists.flaws(model, counts)
    rule = experiment.forward_options.verdict
    if rule and rule.against and verdict.baseline and not verdict.against:
        yield f"{rule.against} has no lists in the test period, so nothing is compared with it."
