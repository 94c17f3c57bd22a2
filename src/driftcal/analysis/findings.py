"""All that a study found, gathered from its outcomes."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from driftcal.analysis import significance, tables
from driftcal.analysis.description import Description, StudyData
from driftcal.analysis.scores import Scores
from driftcal.analysis.verdict import Verdict
from driftcal.analysis.wording import INDENT, WARNING, histories_phrase, listed
from driftcal.experiment.outcome import OutcomeFile
from driftcal.experiment.protocol import Protocol
from driftcal.experiment.tuning import Tuning
from driftcal.histories.base import History


@dataclass
class Results:
    protocol: Protocol
    #: By model, the name of the history, and fold.
    outcomes: dict[tuple[str, str, int], OutcomeFile]
    data: Description
    source: StudyData

    def scores(self, fold: int, split: str) -> Scores:
        protocol = self.protocol
        scores = Scores(protocol.metrics, self.data.thirds[fold, split])
        for model, history in protocol.trials:
            variants = [one.variant for one in protocol.rerankings(model)]
            outcome = self.outcomes[model, history.name, fold].outcome(split)
            scores.add(model, history, variants, outcome)
        return scores

    def skipped(self, fold: int) -> dict[str, str]:
        """The models that said that they had too little to learn from, with their reasons."""
        points = (
            (key[0], one.points[0])
            for key, one in self.tunings.items()
            if key[2] == fold and one.points
        )
        return {
            model: one.problem for model, one in points if one.status == "no_data" and one.problem
        }

    @cached_property
    def tunings(self) -> dict[tuple[str, History, int], Tuning]:
        return {
            (model, history, fold): self.outcomes[model, history.name, fold].tuning()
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


def on_test(results: Results) -> Findings:
    """For the protocols that describe, and so pick each best history by its test values."""
    validation, test = results.scores(1, "validation"), results.scores(1, "test")
    metrics = tables.metrics(tables.estimates(test), tables.estimates(validation, ["ndcg"]))
    return gathered(results, test, metrics, tables.best(validation, test, on_validation=False))


def gathered(results: Results, test: Scores, metrics: pl.DataFrame, best: pl.DataFrame) -> Findings:
    made = {
        "metrics": metrics,
        "best": best,
        "summary": tables.summary(metrics, best, results.protocol.criterion),
        "tuning": tables.tuning(results.tunings),
    }
    made["significance"] = significance.table(test, made["summary"])
    return Findings(made, results.data.warnings + _warnings(results, test))


def _warnings(results: Results, test: Scores) -> list[str]:
    found, study = [], results.protocol.study
    if empty := dict.fromkeys(
        one.history
        for one in test.settings
        if one not in test and one.model not in results.skipped(1)
    ):
        where = histories_phrase(list(empty), study.size) if study.size else "the log"
        found.append(f"Too little data to evaluate in {where}. Those cells are empty.")
    for model in study.models:
        reasons = {
            str(n): why for n in results.protocol.folds if (why := results.skipped(n).get(model))
        }
        if reasons:
            folds = f"fold{'s' * (len(reasons) > 1)} {listed(list(reasons))}"
            found.append(f"{model} was skipped in {folds}: {next(iter(reasons.values()))}.")
        points = [p for key, one in results.tunings.items() if key[0] == model for p in one.points]
        if failed := [point for point in points if point.status == "failed"]:
            found.append(
                f"{len(failed)} of {len(points)} grid points of {model} failed "
                f"({failed[0].problem}). tables/tuning.csv lists them."
            )
    return found
