"""All that a study found, gathered from its outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.study_results import StudyResults
from driftcal.protocols.histories.base import History
from driftcal.reporting.outline import outline_of
from driftcal.reporting.tables import result_tables, significance
from driftcal.reporting.wording import INDENT, WARNING, folds_phrase, histories_phrase, listed
from driftcal.verdict.result import Verdict


@dataclass
class Findings:
    tables: dict[str, pl.DataFrame]
    warnings: list[str]
    sentences: list[str] = field(default_factory=list)
    verdict: Verdict | None = None
    #: Each user's segments, in pieces.
    segments: list[pl.DataFrame] = field(default_factory=list)
    #: The cells of a small table, which follows the first sentence.
    headline: list[list[str]] = field(default_factory=list)

    @property
    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.headline, strict=True)]
        rows = (INDENT + "  ".join(map(str.ljust, row, widths)).rstrip() for row in self.headline)
        warnings = (WARNING + warning for warning in self.warnings)
        return "".join(
            f"{line}\n" for line in (self.sentences[0], *rows, *self.sentences[1:], *warnings)
        )


def gathered(
    results: StudyResults, test: SplitResults, metrics: pl.DataFrame, best: pl.DataFrame
) -> Findings:
    made = {
        "metrics": metrics,
        "best": best,
        "summary": result_tables.summary(metrics, best, outline_of(results.experiment).criterion),
        "tuning": result_tables.tuning(results.tunings),
    }
    made["significance"] = significance.table(test, made["summary"])
    return Findings(made, _warnings(results, test))


def _warnings(results: StudyResults, test: SplitResults) -> list[str]:
    found = list(_empty_cells(results, test))
    for model in results.experiment.study.models:
        found += [*_skips(results, model), *_failures(results, model)]
    return found


def _empty_cells(results: StudyResults, test: SplitResults) -> Iterator[str]:
    """Yield a warning for each set of models that lack test values at the same histories."""
    size, skipped = results.experiment.study.window_size, results.skipped(1)
    empty: dict[str, list[History]] = {}
    for setting in test.settings:
        model, history = setting.model, setting.history
        is_explained = (model, history) in skipped or setting.is_outside
        if setting.is_plain and setting not in test and not is_explained:
            empty.setdefault(model, []).append(history)
    models_by_histories: dict[tuple[History, ...], list[str]] = {}
    for model, own in empty.items():
        models_by_histories.setdefault(tuple(own), []).append(model)
    for histories, models in models_by_histories.items():
        where = histories_phrase(histories, size) if size else "the log"
        yield f"Too little data to evaluate in {where}. Those cells are empty for {listed(models)}."


def _skips(results: StudyResults, model: str) -> Iterator[str]:
    """Yield a warning for each reason for which the model was skipped, with where it was."""
    experiment = results.experiment
    folds_by_case: dict[tuple[str, tuple[History, ...]], list[int]] = {}
    for fold in experiment.folds:
        histories_by_reason: dict[str, list[History]] = {}
        for (name, history), reason in results.skipped(fold).items():
            if name == model:
                histories_by_reason.setdefault(reason, []).append(history)
        for reason, own in histories_by_reason.items():
            folds_by_case.setdefault((reason, tuple(own)), []).append(fold)
    for (reason, histories), folds in folds_by_case.items():
        where = folds_phrase(folds)
        if len(histories) < len(experiment.histories_of(model)):
            where += f", on {histories_phrase(histories, experiment.study.windowing.duration)}"
        yield f"{model} was skipped in {where}: {reason}."


def _failures(results: StudyResults, model: str) -> Iterator[str]:
    tunings = (tuning for (name, _, _), tuning in results.tunings.items() if name == model)
    points = [point for tuning in tunings for point in tuning.points]
    if failed := [point for point in points if point.status == "failed"]:
        yield (
            f"{len(failed)} of the {len(points)} grid points of {model} failed, counted over all "
            f"histories and folds. tables/tuning.csv lists them. The first reason was: "
            f"{failed[0].problem}."
        )
