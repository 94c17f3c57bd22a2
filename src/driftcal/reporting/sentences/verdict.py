"""The sentences and the warnings of a verdict, in their order."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.samples.outliers import LateRows
from driftcal.reporting.sentences import (
    agreement,
    dates,
    diagnostic_users,
    differences,
    history,
    outside_lists,
    reach,
    recommendation,
    refresh,
    retraining,
)
from driftcal.reporting.sentences.most_shown import most_shown_item
from driftcal.reporting.sentences.notes import note_sentence
from driftcal.verdict.dates import VerdictTimes
from driftcal.verdict.notes import Note
from driftcal.verdict.result import Verdict


def verdict_sentences(
    verdict: Verdict,
    notes: list[Note],
    experiment: Experiment,
    most_shown: pl.DataFrame,
    late_rows: LateRows | None,
    times: VerdictTimes | None = None,
) -> Iterator[str]:
    """Yield what to do, then how that did in the test, and then what else the study showed."""
    on_dates = dates.of_verdict(times, experiment.study.window_size)
    if verdict.baseline is None:
        reason, *advice = recommendation.insufficient_data(verdict, experiment, late_rows)
        yield from (reason, *on_dates, *reach.in_full(verdict, experiment), *advice)
        return
    if verdict.recommended:
        yield recommendation.what_to_train(verdict.recommended, experiment)
        yield from differences.against_rival(verdict, experiment)
        yield from differences.against_simple_rule(verdict, experiment)
        yield differences.against_baseline(verdict, experiment)
        yield from differences.gain_lost_in_test(verdict, experiment)
        yield from differences.over_folds(verdict, experiment)
        yield from refresh.how_often(verdict, experiment)
        yield from retraining.how_often(verdict, experiment)
    else:
        yield recommendation.missed_limits(verdict.baseline, experiment)
        yield from recommendation.nearest_to_limits(verdict, experiment)
    yield from on_dates
    yield from reach.in_full(verdict, experiment)
    yield from most_shown_item(most_shown, "the recommended lists of the test period")
    yield from recommendation.pooled_validation(verdict)
    yield from recommendation.below_reference(verdict, experiment)
    yield from recommendation.most_accurate(verdict, experiment)
    yield from history.learned_history(verdict, experiment)
    yield from diagnostic_users.in_verdict(verdict, experiment)
    if verdict.recommended:
        yield from differences.against_all_history(verdict, experiment)
        yield from history.equally_good(verdict, experiment)
        yield agreement.of_segments(verdict, experiment)
        yield agreement.of_folds(verdict, experiment)
    for note in notes:
        yield note_sentence(note, experiment)


def said_before(verdict: Verdict, experiment: Experiment) -> list[str]:
    """Return those of the sentences that only repeat the short verdict or the decision table.

    The report leaves them out. The files keep them, for the programs that look for them there.
    """
    sentences = list(verdict.short.reasons) if verdict.short else []
    if verdict.recommended:
        sentences.append(recommendation.what_to_train(verdict.recommended, experiment))
        if verdict.against:
            sentences += islice(differences.against_rival(verdict, experiment), 1)
        elif verdict.simple_rule in (None, verdict.baseline):
            sentences.append(differences.against_baseline(verdict, experiment))
    return sentences


def verdict_warnings(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the warnings about what the accuracy leaves out, limits, and outside lists."""
    yield from reach.warnings(verdict, experiment)
    for model, counts in verdict.outside.items():
        yield from outside_lists.warnings(model, counts)
    options = experiment.forward_options.verdict_options
    for metric, limit in options.require.items():
        if limit == "simple_rule" and verdict.baseline and not verdict.simple_rule:
            yield (
                f"There is no simple rule, so the limit on {metric} under verdict.require has no "
                "effect."
            )
    against = options.against
    if against and verdict.baseline and not verdict.against:
        yield f"{against} has no lists in the test period, so nothing is compared with it."
