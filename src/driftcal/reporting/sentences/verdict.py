"""The verdict as a few plain sentences. Each module tells one subject, and this one orders them."""

from collections.abc import Iterator

import polars as pl

from driftcal.protocols.base import Protocol
from driftcal.protocols.samples.windows import LateRows
from driftcal.reporting.sentences import comparisons, history, outside, recommendation, retraining
from driftcal.reporting.wording import leading_item
from driftcal.verdict.result import Verdict


def sentences(
    verdict: Verdict, protocol: Protocol, most_shown: pl.DataFrame, late_rows: LateRows | None
) -> Iterator[str]:
    """Yield every sentence but those of the notes, which follow them."""
    if verdict.baseline is None:
        yield from recommendation.undecided(verdict, protocol, late_rows)
        return
    if verdict.recommended:
        yield recommendation.advice(verdict.recommended, protocol)
        yield from comparisons.with_rival(verdict, protocol)
        yield comparisons.with_baseline(verdict, protocol)
        yield from comparisons.lost_gain(verdict, protocol)
        yield from comparisons.over_folds(verdict, protocol)
        yield from retraining.interval(verdict, protocol)
    yield from recommendation.nearest(verdict, protocol)
    yield from leading_item(most_shown, "the recommended lists of the test period")
    yield from recommendation.pooling(verdict)
    yield from recommendation.missed_aims(verdict, protocol)
    yield from recommendation.most_accurate(verdict, protocol)
    yield from history.of_learner(verdict, protocol)
    if verdict.recommended:
        yield from comparisons.with_all_history(verdict, protocol)
        yield from history.equally_good(verdict, protocol)
        yield history.by_segment(verdict)
        yield history.by_fold(verdict, protocol)


def warnings(verdict: Verdict, protocol: Protocol) -> Iterator[str]:
    """Yield the warnings about the lists that the recommendation is compared with."""
    for model, counts in verdict.outside.items():
        yield from outside.flaws(model, counts)
    rule = protocol.options.verdict
    if rule and rule.against and verdict.baseline and not verdict.against:
        yield f"{rule.against} has no lists in the test period, so nothing is compared with it."
