"""Warnings about results that are missing: empty cells, skipped models and failed grid points."""

from collections.abc import Iterator

from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.study_results import StudyResults
from driftcal.protocols.histories.base import History
from driftcal.reporting.wording import folds_phrase, histories_phrase
from driftcal.stats.pooled import PooledPeriods


def warnings(results: StudyResults, test: SplitResults) -> Iterator[str]:
    """Yield them all. `test` is the newest fold's."""
    yield from _empty_cells(results, test)
    for model in results.experiment.models:
        yield from _skips(results, model)
        yield from _failures(results, model)


def not_pooled(experiment: Experiment, tests: list[SplitResults]) -> Iterator[str]:
    """Yield a warning if a model has results in the test periods of only some folds."""
    periods = PooledPeriods(tests)
    incomplete = [
        f"{setting.model} ({setting.history.label(experiment.study.window_size)})"
        for setting in tests[0].settings
        # Outside lists without a time count in the newest fold alone, which is no cause to warn.
        if setting.is_plain
        and not setting.is_outside
        and any(setting in test for test in tests)
        and not periods.is_complete([setting] * len(tests))
    ]
    if incomplete:
        yield (
            f"tables/pooled.csv has empty cells for {listed(incomplete)}, for want of results in "
            "some folds. A mean over the other folds could not be compared with the rest."
        )


def _empty_cells(results: StudyResults, test: SplitResults) -> Iterator[str]:
    """Yield a warning for each set of models that lack test values at the same histories."""
    skipped = results.skipped(1)
    histories_by_model: dict[str, list[History]] = {}
    for setting in test.settings:
        has_own_warning = (setting.model, setting.history) in skipped or setting.is_outside
        if setting.is_plain and setting not in test and not has_own_warning:
            histories_by_model.setdefault(setting.model, []).append(setting.history)
    models_by_histories: dict[tuple[History, ...], list[str]] = {}
    for model, empty in histories_by_model.items():
        models_by_histories.setdefault(tuple(empty), []).append(model)
    size = results.experiment.study.window_size
    for histories, models in models_by_histories.items():
        where = histories_phrase(histories, size) if size else "the log"
        names = listed([_with_events(model, results.experiment) for model in models])
        yield f"Too little data to evaluate in {where}. Those cells are empty for {names}."


def _with_events(model: str, experiment: Experiment) -> str:
    """Return the model's label, with its `events`, since those may be why it lacks data."""
    events = experiment.events_of(model)
    return f"{model} (which trains only on {listed(events)})" if events else model


def _skips(results: StudyResults, model: str) -> Iterator[str]:
    """Yield a warning for each reason for which the model was skipped, with where it was."""
    experiment = results.experiment
    folds_by_case: dict[tuple[str, tuple[History, ...]], list[int]] = {}
    for fold in experiment.folds:
        histories_by_reason: dict[str, list[History]] = {}
        for (skipped_model, history), reason in results.skipped(fold).items():
            if skipped_model == model:
                histories_by_reason.setdefault(reason, []).append(history)
        for reason, skipped in histories_by_reason.items():
            folds_by_case.setdefault((reason, tuple(skipped)), []).append(fold)
    for (reason, histories), folds in folds_by_case.items():
        where = folds_phrase(folds)
        if len(histories) < len(experiment.histories_of(model)):
            where += f", on {histories_phrase(histories, experiment.study.windowing.duration)}"
        yield f"{model} was skipped in {where}: {reason}."


def _failures(results: StudyResults, model: str) -> Iterator[str]:
    """Yield a warning if any of the model's grid points failed."""
    points = [
        point
        for history in results.experiment.histories_of(model)
        for fold in results.experiment.folds
        for point in results.tunings[model, history, fold].points
    ]
    failed = [point for point in points if point.status == "failed"]
    if failed:
        yield (
            f"{len(failed)} of the {len(points)} grid points of {model} failed, counted over all "
            f"histories and folds. tables/tuning.csv lists them. The first reason was: "
            f"{failed[0].problem}."
        )
