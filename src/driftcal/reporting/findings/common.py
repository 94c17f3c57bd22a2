"""All that a study found, gathered from its outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.evaluation.tuning import Tuning
from driftcal.protocols.base import Protocol
from driftcal.protocols.histories.base import History
from driftcal.reporting.tables import result_tables, significance
from driftcal.reporting.tables.description import Description, StudyData
from driftcal.reporting.wording import INDENT, WARNING, folds_phrase, histories_phrase, listed
from driftcal.verdict.result import Verdict


@dataclass
class StudyResults:
    protocol: Protocol
    #: By model, the name of the history, and fold.
    trial_results: dict[tuple[str, str, int], TrialResultFile]
    data: Description
    source: StudyData

    def scores(self, fold: int, split: str) -> SplitResults:
        protocol = self.protocol
        scores = SplitResults(protocol.metrics, self.data.thirds[fold, split])
        for model, history in protocol.trials:
            variants = [one.variant for one in protocol.rerankings(model)]
            trial_result = self.trial_results[model, history.name, fold].on(split)
            scores.add(model, history, variants, trial_result)
        return scores

    def skipped(self, fold: int) -> dict[tuple[str, History], str]:
        """Return the reason of each model that said that a history gave it too little to learn."""
        reasons = {}
        for model, history in self.protocol.trials:
            points = self.tunings[model, history, fold].points
            if points and points[0].status == "no_data" and points[0].problem:
                reasons[model, history] = points[0].problem
        return reasons

    @cached_property
    def tunings(self) -> dict[tuple[str, History, int], Tuning]:
        return {
            (model, history, fold): self.trial_results[model, history.name, fold].tuning()
            for model, history in self.protocol.trials
            for fold in self.protocol.folds
        }


@dataclass
class Findings:
    tables: dict[str, pl.DataFrame]
    warnings: list[str]
    sentences: list[str] = field(default_factory=list)
    verdict: Verdict | None = None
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


def on_test(results: StudyResults) -> Findings:
    """For the protocols that describe, and so pick each best history by its test values."""
    validation, test = results.scores(1, "validation"), results.scores(1, "test")
    metrics = result_tables.metrics(
        result_tables.estimates(test), result_tables.estimates(validation, ["ndcg"])
    )
    return gathered(
        results, test, metrics, result_tables.best(validation, test, on_validation=False)
    )


def gathered(
    results: StudyResults, test: SplitResults, metrics: pl.DataFrame, best: pl.DataFrame
) -> Findings:
    made = {
        "metrics": metrics,
        "best": best,
        "summary": result_tables.summary(metrics, best, results.protocol.criterion),
        "tuning": result_tables.tuning(results.tunings),
    }
    made["significance"] = significance.table(test, made["summary"])
    return Findings(made, results.data.warnings + _warnings(results, test))


def _warnings(results: StudyResults, test: SplitResults) -> list[str]:
    found = list(_empty_cells(results, test))
    for model in results.protocol.study.models:
        found += [*_skips(results, model), *_failures(results, model)]
    return found


def _empty_cells(results: StudyResults, test: SplitResults) -> Iterator[str]:
    """Yield a warning for each set of models that lack test values at the same histories."""
    size, skipped = results.protocol.study.window_size, results.skipped(1)
    empty: dict[str, list[History]] = {}
    for setting in test.settings:
        model, history = setting.model, setting.history
        is_explained = (model, history) in skipped or not history.can_be_deployed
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
    protocol = results.protocol
    folds_by_case: dict[tuple[str, tuple[History, ...]], list[int]] = {}
    for fold in protocol.folds:
        histories_by_reason: dict[str, list[History]] = {}
        for (name, history), reason in results.skipped(fold).items():
            if name == model:
                histories_by_reason.setdefault(reason, []).append(history)
        for reason, own in histories_by_reason.items():
            folds_by_case.setdefault((reason, tuple(own)), []).append(fold)
    for (reason, histories), folds in folds_by_case.items():
        where = folds_phrase(folds)
        if len(histories) < len(protocol.histories_of(model)):
            where += f", on {histories_phrase(histories, protocol.study.windowing.duration)}"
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
